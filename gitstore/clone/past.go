package clone

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects by it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"specwatch/gitstore/gitcmd"
)

// Past is what HEAD and the commits behind it say of the project's files. Starting git takes longer than
// reading a usual tree, so each question is asked once. It is safe to share between goroutines.
type Past struct {
	clone *Clone
	stamp string

	listMutex sync.Mutex
	isListed  map[string]bool
	// objects has the hash that HEAD has for each file of the folders that are listed.
	objects map[string]string

	logMutex sync.Mutex
	addedIn  map[string]string

	versionsMutex sync.Mutex
	// versions has nil for a file that is not there.
	versions map[Version][]byte
}

// Past gives one that knows nothing yet.
func (c *Clone) Past() *Past {
	return &Past{
		clone:    c,
		stamp:    c.Stamp(),
		isListed: map[string]bool{},
		objects:  map[string]string{},
		addedIn:  map[string]string{},
		versions: map[Version][]byte{},
	}
}

// HoldsFor reports whether it was made for this clone, and git has done nothing there since.
func (p *Past) HoldsFor(c *Clone) bool { return *p.clone == *c && p.stamp == c.Stamp() }

// List finds out which files HEAD has in some folders, none of which lies in another.
func (p *Past) List(ctx context.Context, dirs ...string) error {
	p.listMutex.Lock()
	defer p.listMutex.Unlock()
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return p.isListed[dir] })
	const mostArguments = 400 // Windows limits a command line to 32 KB
	for some := range slices.Chunk(dirs, mostArguments) {
		full, err := p.clone.fromTop(some...)
		if err != nil {
			return err
		}
		args := append([]string{"-r", "-z", "HEAD", "--"}, gitcmd.Pathspecs("literal", full)...)
		records, err := gitcmd.New(ctx, p.clone.top, "ls-tree", args...).Records()
		if err != nil {
			return err
		}
		for _, record := range records {
			description, file, _ := strings.Cut(record, "\t")
			_, hash, _ := strings.CutLast(description, " ")
			p.objects[strings.TrimPrefix(file, p.clone.project+"/")] = hash
		}
		for _, dir := range some {
			p.isListed[dir] = true
		}
	}
	return nil
}

// Listed gives the files that List has found so far.
func (p *Past) Listed() []string {
	p.listMutex.Lock()
	defer p.listMutex.Unlock()
	return slices.Collect(maps.Keys(p.objects))
}

func (p *Past) objectOf(file string) string {
	p.listMutex.Lock()
	defer p.listMutex.Unlock()
	return p.objects[file]
}

// Has reports whether List has found a file.
func (p *Past) Has(file string) bool { return p.objectOf(file) != "" }

// HasExactly reports whether List has found a file with just these bytes. Where git
// converts line ends or runs a filter, it is false for a file that has no edit too.
func (p *Past) HasExactly(file string, content []byte) bool {
	object := p.objectOf(file)
	if object == "" {
		return false
	}
	hash := sha1.New() //nolint:gosec // as above
	if len(object) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return object == hex.EncodeToString(hash.Sum(nil))
}

// Introduced gives the commit that added each of some committed files, which lie in dir but not in except.
func (p *Past) Introduced(ctx context.Context, files []string, dir, except string) (map[string]string, error) {
	p.logMutex.Lock()
	defer p.logMutex.Unlock()
	unknown := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, isKnown := p.addedIn[file]
		return isKnown
	})
	found, err := p.clone.introduced(ctx, unknown, dir, except)
	if err != nil {
		return nil, err
	}
	for _, file := range unknown {
		p.addedIn[file] = found[file]
	}
	commits := make(map[string]string, len(files))
	for _, file := range files {
		commits[file] = p.addedIn[file]
	}
	return commits, nil
}

// Versions reads files, and leaves out those that are not there. Each is wanted with
// today's content, which spares asking git where HEAD is known to have just that.
func (p *Past) Versions(ctx context.Context, wanted map[Version][]byte) (map[Version][]byte, error) {
	p.versionsMutex.Lock()
	defer p.versionsMutex.Unlock()
	var unknown []Version
	for version, today := range wanted {
		_, isKnown := p.versions[version]
		switch {
		case isKnown:
		case version.Revision == HeadRevision && today != nil && p.HasExactly(version.Path, today):
			p.versions[version] = today
		default:
			unknown = append(unknown, version)
		}
	}
	read, err := p.clone.Versions(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for _, version := range unknown {
		p.versions[version] = read[version]
	}
	found := make(map[Version][]byte, len(wanted))
	for version := range wanted {
		if content := p.versions[version]; content != nil {
			found[version] = content
		}
	}
	return found, nil
}
