package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"graderd/internal/api"
)

// A form's outcome reaches the next page in a cookie, which no link can set. It is signed with the caller's token,
// so that no other site on the same domain can either.

const (
	outcomeCookie  = "graderd_outcome"
	outcomeSeconds = 60
	mostOutcome    = 2800 // bytes of JSON, so that the cookie stays within a browser's 4 KiB
)

func (c *call) leaveOutcome(outcome api.Outcome) {
	data, _ := json.Marshal(outcome) // it holds only text
	for warnings := outcome.Warnings; len(data) > mostOutcome && len(warnings) > 0; {
		warnings = warnings[:len(warnings)-1]
		outcome.Warnings = append(slices.Clip(warnings), "There are more warnings. `graderd round check` lists them.")
		data, _ = json.Marshal(outcome)
	}
	text := base64.RawURLEncoding.EncodeToString(data)
	page, _, _ := strings.Cut(outcome.Page, "?")
	c.setCookie(outcomeCookie, text+"."+c.sign(page, text), page, outcomeSeconds)
}

// takeOutcome gives it once, and only to the page that it was left for.
func (c *call) takeOutcome() (outcome api.Outcome) {
	if c.done.Secrets != nil {
		return c.done
	}
	if c.r.Header.Get("X-Refresh") != "" { // a page that keeps itself up to date would take it unseen
		return outcome
	}
	page := c.r.URL.EscapedPath()
	for _, cookie := range c.r.CookiesNamed(outcomeCookie) {
		text, signature, _ := strings.Cut(cookie.Value, ".")
		if c.token.Role == "" || !hmac.Equal([]byte(signature), []byte(c.sign(page, text))) {
			continue
		}
		c.setCookie(outcomeCookie, "", page, -1)
		data, _ := base64.RawURLEncoding.DecodeString(text) // we wrote it
		_ = json.Unmarshal(data, &outcome)
	}
	return outcome
}

func (c *call) sign(page, text string) string {
	mac := hmac.New(sha256.New, []byte(c.secret()))
	mac.Write([]byte(page + " " + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
