package dataset

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"strings"

	"graderd/internal/contest"

	"github.com/minio/blake2b-simd"
)

const (
	plainSeeds   = "2.0"
	spawnedSeeds = "3.0"
	keyedSeeds   = "4.0"

	saltVariable = "WHEST_SEED_SALT"
)

var protocolNames = map[string]string{
	plainSeeds:   "whestbench_seedsequence_hierarchy",
	spawnedSeeds: "whestbench_explicit_per_mlp_seeds",
	keyedSeeds:   "whestbench_kdf_per_mlp_seeds",
}

// A seedProtocol says how mlp.seed follows from the mlp_seed column.
type seedProtocol struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	SaltSource string `json:"salt_source,omitempty"`
	Salt       string `json:"salt,omitempty"`
	SaltDigest string `json:"salt_digest,omitempty"`
	SaltID     string `json:"salt_id,omitempty"`
}

// resolve checks the protocol and returns its salt, if it has one. The salt is a secret: no error quotes it.
func (p seedProtocol) resolve() ([]byte, error) {
	if name, ok := protocolNames[p.Version]; !ok || name != p.Name {
		return nil, fmt.Errorf("seed_protocol %q version %q is unknown; use a dataset with whestbench's protocol 2.0, 3.0 or 4.0", p.Name, p.Version)
	}
	if p.Version != keyedSeeds {
		return nil, nil
	}
	place, text := "seed_protocol.salt", p.Salt
	switch p.SaltSource {
	case "", "metadata":
	case "env":
		if p.SaltDigest == "" {
			return nil, fmt.Errorf("seed_protocol.salt_digest is missing, so %s can't be checked; add the salt's SHA-256", saltVariable)
		}
		place, text = saltVariable, os.Getenv(saltVariable)
	default:
		return nil, fmt.Errorf(`seed_protocol.salt_source is %q; it must be "metadata" or "env"`, p.SaltSource)
	}

	fix := "set it to the salt that the dataset was baked with, in hex"
	if p.SaltID != "" {
		fix += fmt.Sprintf(" (salt_id %q)", p.SaltID)
	}
	salt, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	switch {
	case err != nil || len(salt) > blake2b.KeySize:
		return nil, fmt.Errorf("%s is not a salt of up to %d bytes in hex; %s", place, blake2b.KeySize, fix)
	case len(salt) == 0:
		return nil, fmt.Errorf("seed protocol 4.0 needs a salt but %s is not set; %s", place, fix)
	case p.SaltDigest != "" && !strings.EqualFold(sha256Hex(salt), p.SaltDigest):
		return nil, fmt.Errorf("the salt in %s does not match salt_digest; %s", place, fix)
	}
	return salt, nil
}

// CheckSealable refuses a dataset whose weights follow from mlp.seed, which an entry sees and can pass to its author.
func (d *Dataset) CheckSealable() error {
	if d.SeedProtocol == spawnedSeeds || d.SeedProtocol == keyedSeeds {
		return nil
	}
	return contest.Refuse("%s has seed protocol %s, under which an entry can give the weights away through mlp.seed, so its MLPs cannot be sealed; "+
		"bake others with `graderd dataset bake`", d.Source, d.SeedProtocol)
}

// estimatorSeed turns a value of the mlp_seed column into mlp.seed.
func (d *Dataset) estimatorSeed(stored int64) (int64, error) {
	switch d.SeedProtocol {
	case spawnedSeeds:
		return int64(spawnedState(uint64(stored), 2)), nil
	case keyedSeeds:
		mac, err := blake2b.New(&blake2b.Config{Size: 8, Key: d.salt, Person: []byte("whest-4.0-est")})
		if err != nil {
			return 0, err
		}
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(stored)))
		return int64(binary.BigEndian.Uint32(mac.Sum(nil)[4:])), nil
	default:
		return stored, nil
	}
}

// spawnedState is numpy's SeedSequence(seed).spawn(child+1)[child].generate_state(1)[0].
func spawnedState(seed uint64, child uint32) uint32 {
	hasher := func(state, multiplier uint32) func(uint32) uint32 {
		return func(v uint32) uint32 {
			v ^= state
			state *= multiplier
			v *= state
			return v ^ v>>16
		}
	}
	mix := func(x, y uint32) uint32 {
		v := 0xca01f9dd*x - 0x4973f715*y
		return v ^ v>>16
	}

	hash := hasher(0x43b0d7e5, 0x931e8875)
	pool := [4]uint32{hash(uint32(seed)), hash(uint32(seed >> 32)), hash(0), hash(0)}
	for from := range pool {
		for to := range pool {
			if from != to {
				pool[to] = mix(pool[to], hash(pool[from]))
			}
		}
	}
	// The first word of output depends on the first word of the pool alone.
	return hasher(0x8b51f9dd, 0x58f38ded)(mix(pool[0], hash(child)))
}
