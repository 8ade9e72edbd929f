package web

import (
	"errors"
	"net/http"
	"strings"

	"graderd/internal/api"
	"graderd/internal/contest"
)

const cookieName = "graderd_token"

// admit identifies the caller, and refuses one who is too fast, a forgery, or not allowed.
func (c *call) admit(access api.Access) error {
	secret := c.secret()
	if c.limiter.OnLimit(c.w, c.r, c.rateKey(secret)) {
		return deny(http.StatusTooManyRequests, "the limit is %d requests a minute; wait a little", c.Config.RequestsPerMinute)
	}
	if secret != "" {
		token, err := c.Store.Authenticate(c.ctx, secret)
		if err != nil && !errors.Is(err, contest.ErrNotFound) {
			return err
		}
		c.token = token
	}
	switch {
	case c.origins.Check(c.r) != nil:
		return deny(http.StatusForbidden, "this request came from another site; use graderd's own pages")
	case access == api.Anyone:
		return nil
	case secret == "":
		return deny(http.StatusUnauthorized, "this needs a token, which the organisers give out")
	case c.token.Role == "":
		return errBadToken
	case access == api.Admins && !c.isAdmin():
		return api.ErrNotAdmin
	}
	return nil
}

var errBadToken = deny(http.StatusUnauthorized, "the token is unknown or revoked")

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

func (c *call) adminView() bool { return c.isAdmin() && c.query("view") == "admin" }
