package contest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const longestName = 100

var (
	// An id is one token of a NATS subject, so it has no dots.
	idPattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)
	roundPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
)

// CheckID refuses what cannot identify a submission. The field names it in the message.
func CheckID(field, id string) error {
	if !idPattern.MatchString(id) {
		return Refuse("%s is %.120q; it must be 1 to %d letters, digits, hyphens and underscores, beginning with a letter or digit", field, id, longestName)
	}
	return nil
}

// NewID makes an id for a submission that was given none.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// DerivedID is the same for the same parts, so that a request which is repeated makes one submission.
func DerivedID(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}

// FileName is the last part of a path, cut to a length that a list can show.
func FileName(path string) string {
	return fmt.Sprintf("%.*s", longestName, CleanText(path[strings.LastIndexAny(path, `/\`)+1:]))
}

// CheckRoundName refuses what cannot name a round.
func CheckRoundName(name string) error {
	if !roundPattern.MatchString(name) {
		return Refuse("round is %.120q; it must be 1 to %d letters, digits, dots, hyphens and underscores, beginning with a letter or digit", name, longestName)
	}
	return nil
}

// PersonName returns the one spelling of a participant's or admin's name, however its accents were typed.
func PersonName(name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	if name == "" || utf8.RuneCountInString(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", Refuse("the name %.120q must be 1 to %d characters, none of them a control character", name, longestName)
	}
	return name, nil
}
