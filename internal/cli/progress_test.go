package cli

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyOnALongRun(t *testing.T) {
	for takes, want := range map[time.Duration]string{
		progressAfter / 2:               "report\n",
		progressAfter + progressEvery/2: "\rctrdlint: checked 2 of 5 (1 s)\x1b[K\r\x1b[Kreport\n",
	} {
		synctest.Test(t, func(t *testing.T) { // Its clock is simulated.
			var terminal strings.Builder
			line := &progress{terminal: &terminal}
			line.begin(progressAfter)
			line.count(2, 5)
			time.Sleep(takes)
			fmt.Fprintln(besideProgress{&terminal, line}, "report")
			line.stop()
			time.Sleep(2 * progressAfter)
			if terminal.String() != want {
				t.Errorf("a run of %s prints %q, want %q", takes, terminal.String(), want)
			}
		})
	}
}
