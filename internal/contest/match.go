package contest

// An Overlap counts fingerprints, without those of common code.
type Overlap struct {
	Shared    int `json:"shared" doc:"the fingerprints that both have, without those of common code"`
	Size      int `json:"size" doc:"those that the submission has"`
	OtherSize int `json:"other_size" doc:"those that the other has"`
}

// Share goes by the smaller entry, so that padding a copy does not hide it.
func (o Overlap) Share() float64 {
	return float64(o.Shared) / float64(max(1, min(o.Size, o.OtherSize)))
}

// A Match says that a submission has code which the team of an earlier one had first.
type Match struct {
	Submission string `json:"submission"`
	Other      string `json:"other"`
	Overlap
}

// A MatchedCase is a Match as admins see it.
type MatchedCase struct {
	Case
	Other            string `json:"other" doc:"the earlier submission"`
	OtherParticipant string `json:"other_participant"`
	OtherRound       string `json:"other_round"`
	Overlap
}
