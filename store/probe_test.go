package store_test

import (
	"strings"
	"testing"

	"graderd/internal/testbed"
)

func TestProbeKeepsNothingAndFailsOnAReadOnlyServer(t *testing.T) {
	url := testbed.Database(t)
	s := open(t, url)
	must(t, s.Migrate(t.Context()))
	for range 3 {
		must(t, s.ProbeWrite(t.Context()))
	}
	if n, err := value[int](t.Context(), s.Pool(), `SELECT count(*) FROM pg_class WHERE relname = 'probe'`); n != 0 || err != nil {
		t.Errorf("%d tables are left (%v)", n, err)
	}
	readOnly := open(t, url+"&default_transaction_read_only=on")
	must(t, readOnly.Ping(t.Context()))
	if err := readOnly.ProbeWrite(t.Context()); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}
