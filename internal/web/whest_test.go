package web

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

type whestTarget struct {
	URL    string
	Fields struct{ Key string }
}

func targetOf(t testing.TB, body string) whestTarget {
	t.Helper()
	return decode[struct{ Data whestTarget }](t, body).Data
}

const askForKey = whestPrefix + "/submissions?challenge_id=main"

// whestKey lets team-a upload to main.
func (b *bed) whestKey() string {
	b.t.Helper()
	return targetOf(b.t, b.get("team-a", askForKey)).Fields.Key
}

func (b *bed) whestUpload(status int, key, file, content string) string {
	b.t.Helper()
	return b.expect(status, "nobody", "POST "+whestPrefix+"/uploads", multipartForm("key", key, "file "+file, content)).body
}

func (b *bed) whestCreate(status int, who, key, description string) string {
	b.t.Helper()
	body, err := json.Marshal(object{"submission_files": []object{{"submission_file_s3_key": key}}, "submission": object{"description": description}})
	testbed.Must(b.t, err)
	return b.expect(status, who, "POST "+whestPrefix+"/submissions", string(body)).body
}

func TestDatabaseHoldsNothingThatServesAsAnUploadKey(t *testing.T) {
	b := newBed(t)
	key := b.whestKey()
	conn := b.connect()
	var hash string
	testbed.Must(t, conn.QueryRow(t.Context(), `SELECT encode(sha256, 'hex') FROM grants`).Scan(&hash))
	dump := b.dump()
	contains(t, dump, "<grants>", "team-a")
	lacks(t, dump, key, base64.StdEncoding.EncodeToString([]byte(key)), b.secrets["team-a"])
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(key))); hash != want {
		t.Errorf("the grant holds %s, but its key's hash is %s", hash, want)
	}

	rows, err := conn.Query(t.Context(), `SELECT sha256 FROM grants UNION ALL SELECT sha256 FROM tokens WHERE name = 'team-a'`)
	testbed.Must(t, err)
	stored, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	testbed.Must(t, err)
	for _, sum := range stored {
		for _, value := range []string{string(sum), hex.EncodeToString(sum)} {
			contains(t, b.whestUpload(403, value, "entry.tar.gz", string(b.archive)), "wrong or too old")
		}
	}
	if again := b.whestKey(); again == key || len(key) < 26 {
		t.Errorf("the same request got the keys %s and %s, which must differ and have 128 bits", key, again)
	}
	b.whestUpload(200, key, "entry.tar.gz", string(b.archive))
}

func TestWhestUploadsToThePublicURLOrElseToTheHostThatItAsked(t *testing.T) {
	for publicURL, want := range map[string]string{"": "https://asked.example:8443", "https://grader.example": "https://grader.example"} {
		b := newBed(t, func(o *Options) { o.Config.PublicURL = publicURL })
		request := b.request("team-a", "GET "+askForKey, "")
		request.Host = "asked.example:8443"
		if got := targetOf(t, b.send(request).body).URL; got != want+"/aicrowd/api/v1/uploads" {
			t.Errorf("with public_url = %q, it is told to upload to %s", publicURL, got)
		}
	}
}

func TestDescriptionFromWhestIsKeptAndShownAsText(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	for _, c := range []struct{ sent, kept, shown string }{
		{" a <b>wider</b> net\n", "a <b>wider</b> net", "a &lt;b&gt;wider&lt;/b&gt; net"},
		{strings.Repeat("é", 1001), strings.Repeat("é", 1000), strings.Repeat("é", 1000)},
		{"a\x00b", "a\uFFFDb", "a\uFFFDb"},
	} {
		key := b.whestKey()
		b.whestUpload(200, key, "entry.tar.gz", string(b.archive))
		b.whestCreate(404, "team-b", key, "not theirs to describe")
		b.whestCreate(200, "team-a", key, c.sent)
		id := b.listed("")[0]
		if got := decode[report.Report](t, b.callAPI(spec, 200, "team-a", "GET /api/v1/submissions/{id}", id, "")).Submission.Description; got != c.kept {
			t.Errorf("%q was kept as %q", c.sent, got)
		}
		contains(t, b.get("team-a", "/submissions/"+id), `id="description">`+c.shown+"</p>")
	}
}
