package web

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/publish"
	"graderd/internal/report"
)

// settings are changes to a round's contest.Settings. One that is left out stays, and a quota of null is the hosts'.
type settings struct {
	Nominations *int            `json:"nominations"`
	DailyQuota  json.RawMessage `json:"daily_quota"`
	Hidden      *bool           `json:"hidden"`
}

// formSettings has all three, since the form shows them all.
func formSettings(field func(string) string) (s settings, err error) {
	s = settings{new(0), json.RawMessage("null"), new(field("hidden") != "")}
	for name, set := range map[string]func(int){
		"nominations": func(n int) { s.Nominations = &n },
		"daily_quota": func(n int) { s.DailyQuota = json.RawMessage(strconv.Itoa(n)) },
	} {
		if field(name) == "" {
			continue
		}
		n, err := strconv.Atoi(field(name))
		if set(n); err != nil {
			return s, deny(http.StatusBadRequest, "%s is %.40q; it must be a whole number", name, field(name))
		}
	}
	return s, nil
}

// changeRound makes an action that answers with the round as it is afterwards.
func changeRound(change func(c *call, o order, name string) error) func(*call) (report.Round, error) {
	return ordered(func(c *call, o order) (report.Round, error) {
		if err := change(c, o, c.r.PathValue("name")); err != nil {
			return report.Round{}, err
		}
		return c.roundFor(report.Admin)
	})
}

var (
	closeRound = changeRound(func(c *call, o order, name string) error {
		return c.Store.CloseRound(c.ctx, o.act, name, cmp.Or(o.At, new(time.Now())))
	})
	openRound   = changeRound(func(c *call, o order, name string) error { return c.Store.CloseRound(c.ctx, o.act, name, nil) })
	unsealRound = changeRound(func(c *call, o order, name string) error { return c.Store.Unseal(c.ctx, o.act, name) })
	setRound    = changeRound(func(c *call, o order, name string) error {
		var quota *int
		given := o.Settings
		if given.DailyQuota != nil && json.NewDecoder(bytes.NewReader(given.DailyQuota)).Decode(&quota) != nil {
			return deny(http.StatusBadRequest, "daily_quota must be a whole number, or null for the hosts' quota")
		}
		return c.Store.SetRound(c.ctx, o.act, name, func(s *contest.Settings) {
			s.Nominations, s.Hidden = *cmp.Or(given.Nominations, &s.Nominations), *cmp.Or(given.Hidden, &s.Hidden)
			if given.DailyQuota != nil {
				s.DailyQuota = quota
			}
		})
	})
)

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
