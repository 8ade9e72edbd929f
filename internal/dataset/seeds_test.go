package dataset

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

func TestSeedsEqualTheReferences(t *testing.T) {
	var cases []struct {
		Stored, Spawned, Keyed int64
		Salt                   []byte
	}
	runJSON(t, &cases, "python", "-c", `
import base64, json, random
from whestbench.seeds import derive_estimator_seed, derive_estimator_seed_v4
rng = random.Random(1)
cases = []
for s in [0, 2**32 - 1, 2**32, 2**63 - 1] + [rng.getrandbits(rng.randint(1, 63)) for _ in range(500)]:
    salt = rng.randbytes(rng.randint(1, 64))
    cases.append(dict(stored=s, salt=base64.b64encode(salt).decode(),
                      spawned=derive_estimator_seed(s), keyed=derive_estimator_seed_v4(s, salt=salt)))
print(json.dumps(cases))`)
	if len(cases) != 504 {
		t.Fatalf("got %d cases", len(cases))
	}
	for _, c := range cases {
		for protocol, want := range map[string]int64{"2.0": c.Stored, "3.0": c.Spawned, "4.0": c.Keyed} {
			d := Dataset{SeedProtocol: protocol, salt: c.Salt}
			if got, err := d.estimatorSeed(c.Stored); got != want || err != nil {
				t.Errorf("protocol %s, seed %d: got %d, %v; want %d", protocol, c.Stored, got, err, want)
			}
		}
	}
}

func TestSaltIsCheckedAndNeverQuoted(t *testing.T) {
	const salt, protocol = "c0ffee", `"seed_protocol": {"name": "whestbench_kdf_per_mlp_seeds", "version": "4.0", %s}`
	digest := fmt.Sprintf(`"salt_digest": %q`, sha256Hex([]byte{0xc0, 0xff, 0xee}))
	withheld := `"salt_source": "env", "salt_id": "autumn", ` + digest
	dir := fixture(t, "one-group")
	for _, c := range []struct{ fields, variable, phrase string }{
		{withheld, "", `WHEST_SEED_SALT is not set`},
		{withheld, "", `"autumn"`},
		{withheld, salt + "00", "does not match salt_digest"},
		{withheld, salt + "z", "not a salt"},
		{withheld, strings.Repeat(salt, 22), "up to 64 bytes"},
		{`"salt_source": "env"`, salt, "salt_digest is missing"},
		{`"salt_source": "vault"`, salt, `"vault"`},
		{digest, salt, "seed_protocol.salt is not set"},
		{`"salt": "c0ffee00", ` + digest, "", "does not match salt_digest"},
	} {
		t.Setenv(saltVariable, c.variable)
		editMetadata(t, dir, fmt.Sprintf(protocol, c.fields))
		_, err := Open(t.Context(), dir, Options{})
		if wantRefusal(t, err, c.phrase); strings.Contains(err.Error(), salt) {
			t.Errorf("%q quotes the salt", err)
		}
	}

	t.Setenv(saltVariable, salt+"\n")
	want, err := (&Dataset{SeedProtocol: "4.0", salt: []byte{0xc0, 0xff, 0xee}}).estimatorSeed(100)
	testbed.Must(t, err)
	for _, fields := range []string{withheld, `"salt": "C0FFEE"`} {
		editMetadata(t, dir, fmt.Sprintf(protocol, fields))
		if got := mustImport(t, open(t, dir, t.TempDir()), everything)[0].Seed; got != want {
			t.Errorf("%s: got seed %d, want %d", fields, got, want)
		}
	}
}
