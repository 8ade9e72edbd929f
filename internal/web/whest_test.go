package web

import (
	"fmt"
	"testing"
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
	body := fmt.Sprintf(`{"submission_files": [{"submission_file_s3_key": %q}], "submission": {"description": %q}}`, key, description)
	return b.expect(status, who, "POST "+whestPrefix+"/submissions", body).body
}
