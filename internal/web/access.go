package web

import (
	"errors"
	"net/http"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/report"
)

const cookieName = "graderd_token"

// admit identifies the caller, and refuses one who is too fast, a forgery, or not allowed.
func (c *call) admit(access access) error {
	if c.local != nil {
		c.token = *c.local
		return nil
	}
	secret := c.secret()
	if c.limiter.OnLimit(c.w, c.r, c.rateKey(secret)) {
		return deny(http.StatusTooManyRequests, "the limit is %d requests a minute; wait a little", c.Config.RequestsPerMinute)
	}
	if secret != "" {
		var err error
		if c.token, err = c.Store.Authenticate(c.ctx, secret); err != nil && !errors.Is(err, contest.ErrNotFound) {
			return err
		}
	}
	switch {
	case c.origins.Check(c.r) != nil:
		return deny(http.StatusForbidden, "this request came from another site; use graderd's own pages")
	case access == anyone:
		return nil
	case secret == "":
		return deny(http.StatusUnauthorized, "this needs a token, which the organisers give out")
	case c.token.Role == "":
		return errBadToken
	case access == adminOnly && !c.isAdmin():
		return errNotAdmin
	}
	return nil
}

var (
	errBadToken = deny(http.StatusUnauthorized, "the token is unknown or revoked")
	errNotAdmin = deny(http.StatusForbidden, "this needs an admin's token")
)

// secret takes no cookie for the API, so that no browser can be made to call it.
func (c *call) secret() string {
	if scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Token") {
		return strings.TrimSpace(secret)
	}
	if cookie, err := c.r.Cookie(cookieName); err == nil && !c.api {
		return cookie.Value
	}
	return ""
}

func (c *call) isAdmin() bool { return c.token.Role == contest.RoleAdmin }

func (c *call) sender() contest.Sender {
	switch c.token.Role {
	case contest.RoleAdmin:
		return contest.FromAdmin
	case contest.RoleParticipant:
		return contest.FromParticipant
	}
	return contest.FromPipeline
}

// audience is the participant's even for an admin, who must ask to see sealed results.
func (c *call) audience() (report.Audience, error) {
	switch view := c.query("view"); {
	case view == "" || view == "participant":
		return report.Participant, nil
	case view != "admin":
		return 0, deny(http.StatusBadRequest, "view is %.40q; it must be participant or admin", view)
	case !c.isAdmin():
		return 0, errNotAdmin
	}
	return report.Admin, nil
}

func (c *call) adminView() bool { return c.isAdmin() && c.query("view") == "admin" }
