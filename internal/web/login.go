package web

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"graderd/internal/contest"
)

const cookieLife = 30 * 24 * time.Hour

// ownPage matches the addresses to which a sign-in may lead, none of them on another site.
var ownPage = regexp.MustCompile(`^/(submissions|admin|compare)[A-Za-z0-9/_-]*(\?[A-Za-z0-9=&%._-]*)?$`)

type loginPage struct{ Problem, Next string }

func (c *call) loginPage() error { return c.page(http.StatusOK, c.frame("login", loginPage{})) }

// afterLogin is the page that the caller was after, if it is one of ours.
func (c *call) afterLogin() string {
	next := c.r.PostForm.Get("next")
	if c.r.Method == http.MethodGet {
		next = c.r.URL.RequestURI()
	}
	return ownPage.FindString(next)
}

func (c *call) login() error {
	if err := c.parseForm(); err != nil {
		return err
	}
	secret := strings.TrimSpace(c.r.PostForm.Get("token"))
	token, err := c.Store.Authenticate(c.ctx, secret)
	if errors.Is(err, contest.ErrNotFound) {
		return errBadToken
	} else if err != nil {
		return err
	}
	c.setCookie(cookieName, secret, "/", int(cookieLife.Seconds()))
	switch {
	case c.afterLogin() != "":
		c.redirect(c.afterLogin())
	case token.Role == contest.RoleAdmin:
		c.redirect("/admin/queue")
	default:
		c.redirect("/submissions")
	}
	return nil
}

func (c *call) logout() error {
	c.setCookie(cookieName, "", "/", -1)
	c.redirect("/")
	return nil
}

func (c *call) setCookie(name, value, path string, seconds int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(c.Config.PublicURL, "https:"),
	})
}
