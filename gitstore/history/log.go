package history

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"specwatch/gitstore"

	"github.com/go-git/go-git/v5/plumbing"
)

// Commit is one step of a history. The first has no Parent.
type Commit struct {
	Hash, Parent Hash
	By           gitstore.Identity
	At           time.Time
	Message      gitstore.Message
}

// Log yields the commits, newest first, reading each when it is asked for. It
// ends after an error, and the loop's body may use the history freely.
func (h *History) Log() iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		s := &store{dir: h.dir}
		defer s.close()
		next, err := h.Head()
		for err == nil && next != "" {
			var c Commit
			if c, err = s.describe(next); err == nil && !yield(c, nil) {
				return
			}
			next = c.Parent
		}
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

func (s *store) describe(hash Hash) (Commit, error) {
	stored, err := s.commit(plumbing.NewHash(string(hash)))
	if err != nil {
		return Commit{}, err
	}
	author := stored.Author
	c := Commit{Hash: hash, By: gitstore.Identity{Name: author.Name, Email: author.Email}, At: author.When, Message: gitstore.ParseMessage(stored.Message)}
	if len(stored.ParentHashes) > 0 {
		c.Parent = hashOf(stored.ParentHashes[0])
	}
	return c, nil
}

// Resolve finds the commit that rev names: HEAD or four or more digits of a
// hash, followed by any number of ~N and ^.
func (h *History) Resolve(rev string) (Hash, error) {
	parts := regexp.MustCompile(`^(HEAD|[0-9a-fA-F]{4,40})((?:~\d{0,9}|\^)*)$`).FindStringSubmatch(rev)
	if parts == nil {
		return "", fmt.Errorf("%q does not name a commit: use HEAD or at least 4 digits of a hash, and ~N or ^ to go back", rev)
	}
	hash, err := h.Head()
	if err != nil {
		return "", err
	}
	if hash == "" {
		return "", errors.New("the history has no commits yet")
	}
	s := &store{dir: h.dir}
	defer s.close()
	if parts[1] != "HEAD" {
		if hash, err = s.commitStarting(strings.ToLower(parts[1])); err != nil {
			return "", err
		}
	}
	for range stepsBack(parts[2]) {
		c, err := s.describe(hash)
		if err != nil {
			return "", err
		}
		if hash = c.Parent; hash == "" {
			return "", fmt.Errorf("%s is before the first commit", rev)
		}
	}
	return hash, nil
}

func stepsBack(suffix string) (steps int64) {
	for _, count := range strings.Split(strings.ReplaceAll(suffix, "^", "~"), "~")[1:] {
		n, err := strconv.ParseInt(count, 10, 64)
		if err != nil {
			n = 1
		}
		steps += n
	}
	return steps
}

func (s *store) commitStarting(prefix string) (Hash, error) {
	ids, err := s.starting(prefix)
	if err != nil {
		return "", err
	}
	var found Hash
	for _, id := range ids {
		o, err := s.object(id)
		if err != nil {
			return "", err
		}
		if o.Type() != plumbing.CommitObject || hashOf(id) == found {
			continue
		}
		if found != "" {
			return "", fmt.Errorf("%s could be %s or %s: give more digits", prefix, found, id)
		}
		found = hashOf(id)
	}
	if found == "" {
		return "", fmt.Errorf("the history has no commit %s", prefix)
	}
	return found, nil
}
