package contest

import "time"

// AdmissionFacts are what is stored that bears on one submission.
type AdmissionFacts struct {
	Earlier *Submission // under the same id
	Round   *Round      // nil if there is none of that name
	// Exposed is set if another round has unsealed some of this one's sealed MLPs since the submission was sent.
	Exposed   bool
	Oversized int // the participant's submissions that are parked as such
	Banned    bool
	ErasedAt  *time.Time // when a participant of that name last was
	HasToken  bool
	Grant     Grant
}

// Sent counts those of a participant's submissions of one day that are alike.
type Sent struct {
	Round    string
	OwnQuota bool // its round has one for its kind
	Trial    bool
	State    State
	Failure  Reason
	// UsedQuota is set if they were withdrawn.
	UsedQuota *bool
	Count     int
}

// A Spare is the archive of a submission that has used no quota.
type Spare struct {
	Submission string
	Bytes      int64
	Needed     bool // by a grading that has not ended, or as evidence
}
