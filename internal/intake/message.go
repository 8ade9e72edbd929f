package intake

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/input"
)

var (
	sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// AIcrowd would read "12b" as submission 12.
	numberPattern = regexp.MustCompile(`^[0-9]{1,18}$`)
)

// A Message asks for a submission to be graded. docs/schemas/submit.json describes it.
type Message struct {
	Version     input.Whole `json:"version"`
	ID          ID          `json:"id"`
	Participant ID          `json:"participant"`
	Round       string      `json:"round"`
	AIcrowdID   ID          `json:"aicrowd_id,omitempty"`
	FileName    string      `json:"file_name,omitempty"`
	Archive     struct {
		Object string `json:"object,omitempty"`
		URL    string `json:"url,omitempty"`
		SHA256 string `json:"sha256"`
	} `json:"archive"`
}

// An ID is text that may also be sent as a whole number, as AIcrowd's are.
type ID string

// UnmarshalJSON takes 123 for "123".
func (id *ID) UnmarshalJSON(data []byte) error {
	var n input.Whole
	if string(data) != "null" && n.UnmarshalJSON(data) == nil {
		*id = ID(strconv.FormatInt(int64(n), 10))
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// readMessage returns as much as it could read even with a refusal, so that the rejection can name its submission.
func readMessage(data []byte) (m Message, err error) {
	if err := input.JSON(data, &m); err != nil {
		var named struct{ ID ID }
		_ = input.JSON(data, &named)
		return Message{ID: named.ID}, contest.Refuse("%w", err)
	}
	if m.Version != contest.MessageVersion {
		return m, contest.Refuse("version is %d or missing; this graderd reads version %d", m.Version, contest.MessageVersion)
	}
	if err := contest.CheckID("id", string(m.ID)); err != nil {
		return m, err
	}
	name, err := contest.PersonName(string(m.Participant))
	if err != nil {
		return m, contest.Refuse("participant: %w", err)
	}
	m.Participant, m.Archive.SHA256 = ID(name), strings.ToLower(strings.TrimSpace(m.Archive.SHA256))
	switch {
	case m.AIcrowdID != "" && !numberPattern.MatchString(string(m.AIcrowdID)):
		return m, contest.Refuse("aicrowd_id is %.120q; it must be a whole number", m.AIcrowdID)
	case (m.Archive.Object == "") == (m.Archive.URL == ""):
		return m, contest.Refuse("give either archive.object or archive.url")
	case !sha256Pattern.MatchString(m.Archive.SHA256):
		return m, contest.Refuse("archive.sha256 is %.120q; it must be 64 hexadecimal digits", m.Archive.SHA256)
	}
	return m, contest.CheckRoundName(m.Round)
}

// ids returns those of the message's two ids that are well-formed.
func (m Message) ids() (id, aicrowdID string) {
	if contest.CheckID("id", string(m.ID)) == nil {
		id = string(m.ID)
	}
	if numberPattern.MatchString(string(m.AIcrowdID)) {
		aicrowdID = string(m.AIcrowdID)
	}
	return id, aicrowdID
}
