package outbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/internal/report"
)

// aicrowdTimeout must stay below the time for which the store lets a transaction idle.
const aicrowdTimeout = 10 * time.Second

// KeepUpdates tells the hosts that have no aicrowd.url that this one has.
func (o Outbox) KeepUpdates(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	return o.Store.SetReporter(ctx, o.Config.Name)
}

// DropUpdates is for a host without aicrowd.url.
func (o Outbox) DropUpdates(ctx context.Context) error {
	return o.Store.DropUnwantedUpdates(ctx, o.Config.Name)
}

// Report sends the updates that are due to AIcrowd.
func (o Outbox) Report(ctx context.Context) error {
	// The rest waits for the next call, well before this one's time runs out.
	for start := time.Now(); time.Since(start) < loop.CallTimeout/2; {
		some, err := SendUpdate(ctx, o.Store, func(e contest.Event) error { return o.tellAIcrowd(ctx, o.render(e)) })
		if !some || err != nil {
			return err
		}
	}
	return nil
}

// aicrowdForm leaves the link out, since AIcrowd shows a submission's fields to everyone.
func aicrowdForm(e Event) url.Values {
	status, message := "failed", ""
	form := url.Values{}
	switch s := e.Summary; {
	case s == nil && e.Rejection.Reason == contest.ArchiveUnavailable:
		status, message = "submitted", "The grader could not fetch the archive, which is no fault of yours; the organisers must send it again."
	case s == nil:
		message = "Rejected: " + e.Rejection.Message
	default:
		if status, message = s.AIcrowdStatus(), s.Message; s.Status == contest.Graded {
			form.Set("score", strconv.FormatFloat(*s.Score, 'g', -1, 64))
			form.Set("score_secondary", strconv.FormatFloat(*s.FinalMSE, 'g', -1, 64))
		}
	}
	form.Set("grading_status", status)
	form.Set("grading_message", kramdownText(report.Plain(message)))
	return form
}

// tellAIcrowd returns a refusal if sending the same again cannot help.
func (o Outbox) tellAIcrowd(ctx context.Context, e Event) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPatch,
		o.Config.AIcrowd.URL+"/api/external_graders/"+e.AIcrowdID, strings.NewReader(aicrowdForm(e).Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Token token="+string(o.Config.AIcrowd.Key))
	// Following a redirect would turn the PATCH into a GET, whose success says nothing.
	client := http.Client{Timeout: aicrowdTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 300))
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("AIcrowd answered with status %d: %s", response.StatusCode, strings.ReplaceAll(string(said), string(o.Config.AIcrowd.Key), "[secret]"))
	switch {
	case loop.MayPass(response.StatusCode):
		return err
	case response.StatusCode == http.StatusBadRequest: // its answer to faults of its own, too
		return refusedForNow{err}
	}
	return contest.Refuse("%w", err)
}

type refusedForNow struct{ error }

func (refusedForNow) Unwrap() error { return ErrRefusedForNow }
