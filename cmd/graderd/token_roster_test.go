package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestTheFileOfTokensKeepsWhatItHas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.csv")
	for _, tokens := range []report.NewTokens{{{ID: 1, Name: "=a", Secret: "one"}}, {}, {{ID: 2, Name: "b, c", Secret: "two"}}} {
		file, err := openTokenFile(path)
		testbed.Must(t, err)
		testbed.Must(t, errors.Join(appendTokens(file, tokens), file.Close()))
	}
	got, err := os.ReadFile(path)
	testbed.Must(t, err)
	info, err := os.Stat(path)
	testbed.Must(t, err)
	if string(got) != "\ufeffname,token,token_id\n'=a,one,1\n\"b, c\",two,2\n" || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with the mode %v", got, info.Mode())
	}
	if _, err := openTokenFile(testbed.File(t, "roster.csv", "team\na\n")); err == nil {
		t.Error("tokens would be added to the roster itself")
	}
}
