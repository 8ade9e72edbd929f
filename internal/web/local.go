package web

import (
	"net/http"
	"net/http/httptest"

	"graderd/internal/contest"
)

// Local answers the API's requests in this process, for a command that has the database itself. Its caller is an admin,
// who need give no reasons, is under no limits of size, and is told the cause of a fault.
func Local(options Options, who string) http.RoundTripper {
	return inProcess{newHandler(options, &contest.Token{Name: who, Role: contest.RoleAdmin})}
}

type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, r.Clone(r.Context()))
	return answer.Result(), nil
}
