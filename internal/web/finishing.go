package web

import (
	"archive/zip"
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"

	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/rounds"
)

// changeRound makes an action that answers with the round as it is afterwards, and with what the admin should be told.
func changeRound(change func(c *call, o order, name string) (notes []string, err error)) func(*call) (report.Round, error) {
	return ordered(func(c *call, o order) (report.Round, error) {
		notes, err := change(c, o, c.r.PathValue("name"))
		if err != nil {
			return report.Round{}, err
		}
		round, err := c.roundFor(report.Admin)
		round.Warnings = append(slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(round.Warnings, note) }), round.Warnings...)
		return round, err
	})
}

var (
	closeRound = changeRound(func(c *call, o order, name string) ([]string, error) {
		if c.field("now") != "" {
			o.At = nil
		}
		return rounds.SetDeadline(c.ctx, c.Store, o.act, name, rounds.Deadline{At: o.At, Unrank: o.Unrank, Shown: o.shownDeadline})
	})
	openRound = changeRound(func(c *call, o order, name string) ([]string, error) {
		return rounds.SetDeadline(c.ctx, c.Store, o.act, name, rounds.Deadline{Open: true, PublicTruth: o.PublicTruth, Shown: o.shownDeadline})
	})
	unsealRound = changeRound(func(c *call, o order, name string) ([]string, error) {
		if err := rounds.Unseal(c.ctx, c.Store, c.Inbox, o.act, name, o.With...); err != nil {
			return nil, err
		}
		checked, err := c.check()
		return checked.Notes, err
	})
	setRound = changeRound(func(c *call, o order, name string) ([]string, error) {
		change := o.Settings.apply
		if !c.api {
			change = c.editSettings
		}
		return nil, rounds.Set(c.ctx, c.Store, o.act, name, change)
	})
)

func (c *call) check() (rounds.Report, error) {
	return rounds.Check(c.ctx, c.Store, c.Inbox, c.r.PathValue("name"))
}

// publish streams the folder as a zip file, since it may be larger than the daemon's memory.
func (c *call) publish() error {
	_, err := ordered(func(c *call, o order) (none struct{}, err error) {
		name := c.r.PathValue("name")
		publication, err := publish.Prepare(c.ctx, c.Store, name, c.BuiltIn)
		if err != nil {
			return none, err
		}
		c.attach(name + ".zip")
		c.w.Header().Set("Content-Type", "application/zip")
		c.status = http.StatusOK
		archive := zip.NewWriter(c.w)
		_, err = publication.Write(c.ctx, o.act, func(name string, data []byte) error {
			file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
			if err == nil {
				_, err = file.Write(data)
			}
			return err
		})
		if err == nil {
			err = archive.Close()
		}
		if err != nil {
			c.Log.Error("could not send the published folder", zap.Error(err))
			panic(http.ErrAbortHandler) // or half a file would pass for a whole one
		}
		return none, nil
	})(c)
	return err
}
