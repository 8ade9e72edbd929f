package contest

import "errors"

// What can be wrong with a file that is kept under its SHA-256. Both are our fault.
var (
	ErrNoFile  = errors.New("no such file")
	ErrCorrupt = errors.New("the content does not match its SHA-256")
)

// IsLost reports whether an error says that a file is gone or damaged, so that trying again is of no use.
func IsLost(err error) bool { return errors.Is(err, ErrNoFile) || errors.Is(err, ErrCorrupt) }

// An Amount is so many files.
type Amount struct {
	Count int64 `json:"count"`
	Bytes int64 `json:"bytes"`
}

// RoundSpace is what one round stores. A file that rounds share counts in each.
type RoundSpace struct {
	Round       string `json:"round"`
	Archives    Amount `json:"archives"`
	Predictions Amount `json:"predictions"`
	Weights     Amount `json:"weights"`
}

// Places says how much lies where.
type Places struct {
	DatabaseBytes        int64   `json:"database_bytes" doc:"on its disk"`
	FilesInDatabaseBytes int64   `json:"files_in_database_bytes" doc:"the archives and predictions among those"`
	Bucket               *string `json:"bucket" doc:"null if no file is in one"`
	BucketBytes          int64   `json:"bucket_bytes"`
}
