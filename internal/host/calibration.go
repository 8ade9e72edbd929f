package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"graderd/internal/contest"
	"graderd/metering"
)

// Calibration returns what a version of flopscope's client costs here, measuring it on the slot
// if that has not been done since the machine started.
func (h *Host) Calibration(ctx context.Context, with contest.Software, slot *Slot) (metering.Calibration, error) {
	h.calibrating.Lock()
	defer h.calibrating.Unlock()
	if c, ok := h.calibrations[with]; ok {
		return c, nil
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return metering.Calibration{}, err
	}
	image, err := h.Image.Digest()
	if err != nil {
		return metering.Calibration{}, err
	}
	key := sha256.Sum256(fmt.Append(boot, image, metering.CodeID(), with))
	path := filepath.Join(h.config.RunDir, fmt.Sprintf("calibration-%.8x.json", key))

	var c metering.Calibration
	if saved, _ := os.ReadFile(path); json.Unmarshal(saved, &c) != nil {
		if err := h.ProvideTo(h.Environment, with.Flopscope); err != nil {
			return c, err
		}
		if c, err = h.Calibrate(ctx, with, slot.Cores[:1]); err != nil {
			return c, fmt.Errorf("measure flopscope's client: %w", err)
		}
		saved, _ = json.Marshal(c)           // finite numbers always encode
		_ = os.WriteFile(path, saved, 0o600) // at worst the next process measures again
	}
	h.calibrations[with] = c
	return c, nil
}

// Speed waits for so many cores, and measures them under a Python.
func (h *Host) Speed(ctx context.Context, python string, cores int) (contest.Speed, error) {
	slot, err := h.TakeSlot(ctx, cores)
	if err != nil {
		return contest.Speed{}, err
	}
	defer slot.Release()
	return slot.MeasureSpeed(ctx, python, slot.Cores)
}
