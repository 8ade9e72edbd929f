package dataset

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"graderd/internal/input"
)

const (
	tokenVariable   = "HF_TOKEN"
	noTokenVariable = "HF_HUB_DISABLE_IMPLICIT_TOKEN"
	maxTokenBytes   = 64 << 10
)

// A hubToken is the user's login. Its secret is empty if there is none.
type hubToken struct {
	secret string
	sent   string // for messages: which token is sent, or why none is
}

// advice ends a message about a request that a better token might get through.
func (t hubToken) advice() string {
	return fmt.Sprintf("run `hf auth login` or set %s (%s)", tokenVariable, t.sent)
}

// findToken looks where huggingface_hub does, in its order.
func findToken() hubToken {
	if slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(noTokenVariable))) {
		return hubToken{sent: "no token is sent, since " + noTokenVariable + " is set"}
	}
	name := tokenVariable
	if os.Getenv(name) == "" {
		name = "HUGGING_FACE_HUB_TOKEN"
	}
	if secret := cleanToken(os.Getenv(name)); secret != "" {
		return hubToken{secret, "the token in " + name + " is sent"}
	}
	path := tokenPath()
	// A file that cannot be read is no reason to refuse a public dataset.
	text, err := input.ReadFile(path, maxTokenBytes)
	if err != nil {
		return hubToken{sent: "no token is sent: " + err.Error()}
	}
	if secret := cleanToken(string(text)); secret != "" {
		return hubToken{secret, "the token in " + path + " is sent"}
	}
	return hubToken{sent: "no token is sent, since " + path + " is empty"}
}

func cleanToken(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r", "", "\n", "").Replace(text))
}

// tokenPath takes an empty variable for an unset one. huggingface_hub would look in the current folder.
func tokenPath() string {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	return expandPath(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
}

// expandPath replaces a leading ~ or ~USER, and the variables that are set.
func expandPath(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	if name, tilde := strings.CutPrefix(first, "~"); tilde {
		path = filepath.Join(cmp.Or(homeOf(name), first), rest)
	}
	return os.Expand(path, func(name string) string {
		if value, set := os.LookupEnv(name); set {
			return value
		}
		return "$" + name
	})
}

// homeOf takes an empty name for this user, who has no HOME in a service. It is empty for an unknown user.
func homeOf(name string) string {
	if home := os.Getenv("HOME"); name == "" && home != "" {
		return home
	}
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return ""
	}
	return account.HomeDir
}
