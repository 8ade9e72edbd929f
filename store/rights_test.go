package store_test

import (
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestAUserWhoCannotCreateTablesIsToldAMendThatWorks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before string
		mend   int
	}{
		"owning the database":              {"", 0},
		"a grant":                          {"", 1},
		"a grant where the schema is shut": {"REVOKE ALL ON SCHEMA public FROM PUBLIC", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, user := testbed.Database(t), "Guest-"+rand.Text()
			superuser, err := pgx.Connect(t.Context(), url)
			testbed.Must(t, err)
			defer superuser.Close(t.Context())
			_, err = superuser.Exec(t.Context(), `CREATE USER "`+user+`";`+c.before)
			testbed.Must(t, err)
			s, err := store.Open(url + "&user=" + user)
			testbed.Must(t, err)
			defer s.Close()

			err = s.Migrate(t.Context())
			if !contest.IsRefusal(err) {
				t.Fatalf("got %v, want a refusal", err)
			}
			mends := regexp.MustCompile("`.*?`").FindAllString(err.Error(), -1)
			_, err = superuser.Exec(t.Context(), strings.Trim(mends[c.mend], "`"))
			testbed.Must(t, err)
			testbed.Must(t, s.Migrate(t.Context()))
			testbed.Must(t, s.ProbeWrite(t.Context()))
		})
	}
}
