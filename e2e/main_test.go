// Package e2e tests the built graderd, with real containers, NATS and PostgreSQL.
// Only the tests whose entries come nowhere near a time limit run in parallel.
package e2e

import (
	"testing"

	"graderd/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }
