package web

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/go-chi/httprate"

	"graderd/internal/report"
	"graderd/store"
)

const cookieName = "graderd_token"

// admit identifies the caller, and refuses one who is too fast, a forgery, or not allowed.
func (c *call) admit(access access) error {
	secret := c.secret()
	if secret != "" {
		var err error
		if c.token, err = c.Store.Authenticate(c.ctx, secret); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	switch {
	case c.limiter.OnLimit(c.w, c.r, c.rateKey()):
		return deny(http.StatusTooManyRequests, "the limit is %d requests a minute; wait a little", c.Config.RequestsPerMinute)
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
	if scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	if cookie, err := c.r.Cookie(cookieName); err == nil && !c.api {
		return cookie.Value
	}
	return ""
}

// rateKey gives each token its own allowance, and each address one for requests without a valid token.
func (c *call) rateKey() string {
	if c.token.Role != "" {
		return fmt.Sprint("token ", c.token.ID)
	}
	address, _, _ := net.SplitHostPort(c.r.RemoteAddr)
	if forwarded := strings.Join(c.r.Header.Values("X-Forwarded-For"), ","); c.Config.TrustProxy && forwarded != "" {
		// The proxy adds the last entry. The client can write the others.
		address = strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])
	}
	return "address " + httprate.CanonicalizeIP(address)
}

func (c *call) isAdmin() bool { return c.token.Role == store.Admin }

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
