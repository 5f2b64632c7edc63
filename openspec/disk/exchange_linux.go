package disk

import (
	"path"

	"golang.org/x/sys/unix"
)

// Exchange swaps two files of one folder in a single step.
func (r rootFs) Exchange(a, b string) error {
	dir, err := r.Root.Open(path.Dir(a))
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Renameat2(int(dir.Fd()), path.Base(a), int(dir.Fd()), path.Base(b), unix.RENAME_EXCHANGE)
}
