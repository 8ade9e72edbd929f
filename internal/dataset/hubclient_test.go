package dataset

import (
	"encoding/json"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"graderd/internal/testbed"
)

func TestRateLimitIsWaitedOut(t *testing.T) {
	h := serveHub(t, fixture(t, "many-files"))
	var reset time.Time
	early := 0
	h.with(func() {
		h.intercept = func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			if reset.IsZero() {
				reset = time.Now().Add(1500 * time.Millisecond)
			}
			if time.Now().After(reset) {
				return false
			}
			early++
			w.Header().Set("RateLimit", `"resolvers";r=0;t=1`)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}
	})
	var progress strings.Builder
	d, err := Open(t.Context(), testRepo+"@v1", Options{t.TempDir(), &progress})
	testbed.Must(t, err)
	wantFixtureRows(t, mustImport(t, d, everything), everything)
	// The three files' footers are asked for together.
	if early > 3 || strings.Count(progress.String(), "waiting 2s") != 1 {
		t.Errorf("%d requests were refused, and it showed %q", early, &progress)
	}
}

func TestTokenFileOpensAPrivateDataset(t *testing.T) {
	serveHub(t, fixture(t, "one-group"))
	t.Setenv(tokenVariable, "")
	home := os.Getenv("HF_HOME")
	refused := func(phrases ...string) {
		t.Helper()
		_, err := Open(t.Context(), testRepo+"@v1", Options{CacheDir: t.TempDir()})
		if wantRefusal(t, err, phrases...); strings.Contains(err.Error(), "hf_expired") {
			t.Errorf("%q shows the token", err)
		}
	}
	refused("401", "hf auth login", filepath.Join(home, "token"))
	writeFile(t, home, "token", []byte("hf_expired"))
	refused("401", "the token in "+filepath.Join(home, "token"))
	writeFile(t, home, "token", []byte(testToken+"\n"))
	wantFixtureRows(t, mustImport(t, open(t, testRepo+"@v1", t.TempDir()), everything), everything)
}

func TestAskedWait(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		status                int
		rateLimit, retryAfter string
		want                  int
	}{
		{429, `"api";r=0;t=55`, "", 56},
		{429, `"resolvers" ; r = 0 ; t = 0`, "9", 1},
		{429, `"api";r=7;t=10, "resolvers";r=0;t=20`, "", 21},
		{429, `"api";r=0;t=99999999999999999999999`, "", 301},
		{429, `"api";r=10;t=55`, "", none},
		{429, `"api";r=10;t=55`, "9", 9},
		{503, `"api";r=0;t=55`, "", none},
		{503, "", "1000", 300},
		{429, `"api";r=0;t=-1`, "-1", none},
		{429, "nonsense", "Wed, 21 Oct 2015 07:28:00 GMT", none},
	} {
		got, asked := askedWait(c.status, http.Header{"Ratelimit": {c.rateLimit}, "Retry-After": {c.retryAfter}})
		if asked != (c.want != none) || asked && got != c.want {
			t.Errorf("%+v: got %d, %v", c, got, asked)
		}
	}
}

func TestTokenIsTheOneThatTheRealClientSends(t *testing.T) {
	dir := t.TempDir()
	for path, content := range map[string]string{
		".cache/huggingface/token": "default\n", "xdg/huggingface/token": "xdg", "hf/token": " hf\r\nhome \n", "named": "named", "$UNSET": "dollar", "empty": "\n",
	} {
		testbed.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		writeFile(t, dir, path, []byte(content))
	}
	logOut(t)
	t.Setenv("HOME", dir)
	me, err := user.Current()
	testbed.Must(t, err)
	fromMyHome, err := filepath.Rel(me.HomeDir, dir)
	testbed.Must(t, err)
	cases := []map[string]string{
		{},
		{"XDG_CACHE_HOME": dir + "/xdg"},
		{"XDG_CACHE_HOME": "~/xdg"},
		{"XDG_CACHE_HOME": dir + "/xdg", "HF_HOME": "~/hf"},
		{"HF_HOME": "${HOME}/hf"},
		{"HF_HOME": dir + "/missing"},
		{"HF_HOME": dir + "/hf", "HF_TOKEN_PATH": "$HOME/named"},
		{"HF_TOKEN_PATH": "~" + me.Username + "/" + fromMyHome + "/named"},
		{"HF_TOKEN_PATH": "~/$UNSET"},
		{"HF_TOKEN_PATH": "~/empty"},
		{"HF_TOKEN_PATH": "~/named", "HUGGING_FACE_HUB_TOKEN": "older"},
		{"HF_TOKEN": " newer\n", "HUGGING_FACE_HUB_TOKEN": "older"},
		{"HF_TOKEN": "", "HUGGING_FACE_HUB_TOKEN": "older"},
		{"HF_TOKEN": " ", "HUGGING_FACE_HUB_TOKEN": "older"},
		{"HF_TOKEN": "newer", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "yes"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"},
	}
	text, err := json.Marshal(cases)
	testbed.Must(t, err)
	var sent []string
	runJSON(t, &sent, "python", "-c", `
import importlib, json, os, sys
from unittest import mock
from huggingface_hub import constants, utils
del os.environ["HF_HOME"]
sent = []
for case in json.loads(sys.argv[1]):
    with mock.patch.dict(os.environ, case):
        importlib.reload(constants)
        sent.append(utils.get_token_to_send(None) or "")
print(json.dumps(sent))`, string(text))
	for i, variables := range cases {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			for name, value := range variables {
				t.Setenv(name, value)
			}
			if got := findToken(); got.secret != sent[i] {
				t.Errorf("with %q, got %q; the real client sends %q", variables, got, sent[i])
			}
		})
	}
}
