// Package e2e tests the built graderd, with real containers, NATS and PostgreSQL.
package e2e

import (
	"testing"

	"graderd/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }
