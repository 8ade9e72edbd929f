package sharing

import (
	"context"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/runtimes"
	"graderd/metering"
	"graderd/store"
)

// Runtimes gives a host's folder and the database each other's versions of flopscope. Where both have one, the database's counts.
func Runtimes(ctx context.Context, s *store.Store, folder runtimes.Folder, act store.Act) error {
	shared, err := s.Runtimes(ctx)
	if err != nil {
		return err
	}
	for _, r := range shared {
		if kept, _, err := folder.Get(r.Version); err == nil && kept.SHA256 == r.SHA256 {
			continue
		}
		archive, err := s.RuntimeArchive(ctx, r.Version)
		if err == nil {
			err = folder.Put(r, archive)
		}
		if err != nil {
			return err
		}
	}
	return Offer(ctx, s, folder, act, runtimes.Versions(shared))
}

// Offer puts in the database the folder's versions but those that are known.
func Offer(ctx context.Context, s *store.Store, folder runtimes.Folder, act store.Act, known []string) error {
	for _, r := range folder.List() {
		if slices.Contains(known, r.Version) {
			continue
		}
		_, archive, err := folder.Get(r.Version)
		if err == nil {
			err = addRuntime(ctx, s, act, r, archive)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addRuntime(ctx context.Context, s *store.Store, act store.Act, r contest.Runtime, archive []byte) error {
	return s.Change(ctx, "store flopscope "+r.Version, func(tx store.Tx) error {
		added, err := tx.AddRuntime(ctx, r, archive)
		if err != nil || !added {
			return err
		}
		return tx.Audit(ctx, act, "runtime add", r.Version)
	})
}

// ShareRuntimes is Runtimes for this host.
func (f Files) ShareRuntimes(ctx context.Context) error {
	return Runtimes(ctx, f.Store, runtimes.FolderIn(f.Config.StateDir), store.Act{Who: "graderd on " + f.Config.Name, Why: "it was added on this host"})
}

// FetchRuntime makes sure that this host has a version of flopscope.
func (f Files) FetchRuntime(ctx context.Context, version string) error {
	if slices.Contains(metering.Versions(), version) {
		return nil
	}
	return f.ShareRuntimes(ctx)
}
