package kit

import (
	"errors"
	"strconv"
	"time"
)

// Seconds is a duration flag that also takes a bare number, as a check's own timeout does.
type Seconds time.Duration

// Type implements [pflag.Value].
func (s *Seconds) Type() string { return "seconds" }

func (s *Seconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'f', -1, 64)
}

// Set implements [pflag.Value].
func (s *Seconds) Set(value string) error {
	d, err := time.ParseDuration(value)
	if err != nil {
		d, err = time.ParseDuration(value + "s")
	}
	if err != nil || d <= 0 {
		return errors.New("write seconds, such as 90, or a duration, such as 20m")
	}
	*s = Seconds(d)
	return nil
}
