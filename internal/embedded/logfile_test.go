package embedded

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTrimKeepsTheLastWholeLinesWithinTheLimit(t *testing.T) {
	log := logFile{filepath.Join(t.TempDir(), "log"), 100}
	server, err := os.OpenFile(log.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var written strings.Builder
	for i := range 200 {
		line := fmt.Sprint("line ", i)
		_, _ = fmt.Fprintln(io.MultiWriter(server, &written), line)
		if i%23 != 0 && i < 100 { // at first, far more than the limit comes between two trims
			continue
		}
		log.trim()
		now, _ := os.ReadFile(log.path)
		earlier, _ := os.ReadFile(log.earlier().path)
		if len(now) > 100 || len(earlier) > 100 || log.lastLine() != line || !strings.HasSuffix("\n"+written.String(), "\n"+string(earlier)+string(now)) {
			t.Fatalf("after %s, the files hold %q and %q", line, earlier, now)
		}
	}
}
