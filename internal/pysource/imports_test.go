package pysource

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAnImportIsFoundWhereverItStandsAndNowhereElse(t *testing.T) {
	for source, want := range map[string]string{
		"import numpy": "[1]",
		"\ufeffimport os, numpy.linalg as la\r\n":                                "[1]",
		"def f():\r  from numpy.random import x":                                 "[2]",
		"if False: import numpy\nx = 1; import \\\n numpy":                       "[1 3]",
		"\x27\x27\x27\nimport numpy\n\x27\x27\x27\n# import numpy\nimport numpy": "[5]",
		"x = r'\\' import numpy'\ny = (1,\n2)\nimport numpy":                     "[4]",
		"import flopscope.numpy as numpy":                                        "[]",
		"from flopscope import os, numpy":                                        "[]",
		"from . import numpy\nfrom .numpy import x":                              "[]",
		"import numpy2\nraise e from numpy":                                      "[]",
		"'never closed\nimport numpy\n\"\"\"\nimport numpy\\":                    "[2]",
		strings.Repeat("import numpy\n", 9):                                      "[1 2 3 4 5]",
	} {
		places, err := Imports(fstest.MapFS{"a/b.py": {Data: []byte(source)}, "notes.txt": {Data: []byte("import numpy")}}, "numpy")
		lines := []int{}
		for _, place := range places {
			lines = append(lines, place.Line)
		}
		if got := fmt.Sprint(lines); err != nil || got != want {
			t.Errorf("%q: got lines %s (%v), want %s", source, got, err, want)
		}
	}
}

func TestAnyBytesGiveTokensOfThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "ar1 \n\\'\"#(:)\xff\x00é"
	for range 20_000 {
		source := make([]byte, random.IntN(12))
		for i := range source {
			source[i] = alphabet[random.IntN(len(alphabet))]
		}
		for token := range Tokens(string(source)) {
			if token.Text == "" || !strings.Contains(string(source)+"\n", token.Text) {
				t.Fatalf("%q has no token %q", source, token.Text)
			}
		}
	}
}
