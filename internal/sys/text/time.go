package text

import (
	"fmt"
	"time"
)

// Age writes how long ago something was, in its largest whole unit.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprint(int(d.Seconds()), " s")
	case d < time.Hour:
		return fmt.Sprint(int(d.Minutes()), " min")
	case d < 24*time.Hour:
		return fmt.Sprint(int(d.Hours()), " h")
	}
	return Count(int(d.Hours()/24), "day")
}
