// Package disk reads files within limits, and writes them so that a crash leaves the old text or the new.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"specwatch/openspec/diag"

	"github.com/spf13/afero"
)

// Limits on what is read.
const (
	MaxParsed     = 4 << 20
	MaxAttachment = 32 << 20
	MaxDepth      = 16
)

// Disk reads files within limits and writes them durably. Paths have slashes.
type Disk struct{ afero.Fs }

// File is a file's content as it was read.
type File struct {
	Data     []byte
	Modified time.Time
	// text is the decoded content of a file that is looked at often.
	text string
}

// Text is the content, decoded.
func (f File) Text() string {
	if f.text != "" {
		return f.text
	}
	return Decode(f.Data)
}

// Decoded is the file with its text worked out once, for one that is looked at often.
func (f File) Decoded() File {
	f.text = f.Text()
	return f
}

// Read reads an ordinary file of at most limit bytes. Data is nil where there
// is no such file, and any error is a diag.Problem.
func (d Disk) Read(name string, limit int64) (File, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	f, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if Absent(err) {
		return File{}, nil
	} else if err != nil {
		return File{}, d.Describe(name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return File{}, d.Describe(name, err)
	}
	if problem, refused := Refusal(name, info, limit); refused {
		return File{}, problem
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, limit)); err != nil {
		return File{}, d.Describe(name, err)
	}
	return File{Data: data.Bytes(), Modified: info.ModTime()}, nil
}

// Refusal says why a file is not read, if it is not.
func Refusal(name string, info fs.FileInfo, limit int64) (diag.Problem, bool) {
	switch {
	case !info.Mode().IsRegular():
		return diag.Error(diag.NotAFile, 0, "this is a folder, pipe or device, not an ordinary file", "Replace it with a file.").In(name), true
	case info.Size() > limit:
		return diag.Error(diag.TooLarge, 0, fmt.Sprintf("the file is over the limit of %d MiB", limit>>20), "Split it, or keep it outside openspec/.").In(name), true
	}
	return diag.Problem{}, false
}

// Absent reports whether an error says that there is no such file.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Unreadable describes why a file could not be read.
func Unreadable(name string, err error) diag.Problem {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		return problem
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	// os.Root does not export this error.
	if strings.Contains(err.Error(), "escapes") {
		return diag.Error(diag.LinkOutside, 0, "this is a link that is absolute or leads out of the project", "Replace it with a copy, or with a relative link inside the project.").In(name)
	}
	if errno, _ := errors.AsType[syscall.Errno](err); slices.Contains([]syscall.Errno{syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ESTALE}, errno) {
		return diag.Error(diag.ReadFailed, 0, "cannot read it: "+err.Error(), "Try again; if that fails too, check the disk.").In(name)
	}
	return diag.Error(diag.Unreadable, 0, "cannot read it: "+err.Error(), "Check its permissions.").In(name)
}

// List gives a folder's entries by name; a missing folder has none.
func (d Disk) List(dir string) ([]fs.DirEntry, error) {
	f, err := d.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer f.Close()
		var entries []fs.DirEntry
		if entries, err = f.(fs.ReadDirFile).ReadDir(-1); err == nil {
			slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
			return entries, nil
		}
	}
	if Absent(err) {
		return nil, nil
	}
	return nil, d.Describe(dir, err)
}

// Exists reports whether there is a file or folder of that name.
func (d Disk) Exists(name string) bool {
	_, err := d.Stat(name)
	return !Absent(err)
}

// AwaitFilled is for a file that was read as empty, and reports whether it has been
// saved since. An editor empties a file before it fills it, and would write its
// text to nowhere if the file were replaced in between.
func (d Disk) AwaitFilled(name string) bool {
	const pause, longest = 5 * time.Millisecond, time.Second
	for {
		time.Sleep(pause) // first, since a truncation shows in the size before it shows in the time
		info, err := d.Stat(name)
		if saved := err != nil || info.Size() > 0; saved || time.Since(info.ModTime()).Abs() > longest {
			return saved
		}
	}
}
