package main

import (
	"context"
	"errors"
	"testing"

	"graderd/internal/publish"
	"graderd/internal/testbed"
)

func TestVerifyEndsOnAnInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	root := newRoot(&app{})
	root.SetArgs([]string{"verify", testbed.Path("e2e", "testdata", "releases", "0007", "published")})
	if err := root.ExecuteContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

func TestTheReplacedDigestFollowsTheFoldersOwn(t *testing.T) {
	for replaces, want := range map[string]string{
		"":    "new",
		"old": "new\nIt replaces the results that were published with the digest old.",
	} {
		if got := digests(publish.Verification{Digest: "new", Replaces: replaces}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
