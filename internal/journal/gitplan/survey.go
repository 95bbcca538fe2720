package gitplan

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

// A survey is what the changed files of a git directory do not say about the
// command's work, and what a later git gc would make unknowable. It is stored as
// a reftable, in which a mark before each name says what the record is.
type survey struct{ *gitrefs.Table }

const (
	headMark  = "H" // a checkout's HEAD, or the branch that it is on
	underMark = "U" // the packed value, or that of an older reftable, which the command's files cover
	looseMark = "L" // a loose ref, which hides any change of its packed value
)

// A Surveyor takes the surveys of one command. The zero value is ready.
type Surveyor struct {
	dirs map[string]*covering
}

// covering is what the loose refs that a command wrote have covered in packed-refs.
type covering struct {
	file   os.FileInfo
	packed map[string]gitrefs.Ref // as that file had them
	under  map[string]gitrefs.Ref // by coverName
}

func coverName(name string, loose gitrefs.Ref) string { return underMark + name + " " + loose.Value }

// Note is called as soon as the command has written a file for which NeedsAfter
// holds. By its end, someone may have packed the ref over the old value.
func (s *Surveyor) Note(file string, content []byte) {
	dir, _ := meaningful(file)
	name := file[len(dir)+1:]
	if !strings.HasPrefix(name, "refs/") {
		return
	}
	if s.dirs == nil {
		s.dirs = map[string]*covering{}
	}
	c := cmp.Or(s.dirs[dir], &covering{under: map[string]gitrefs.Ref{}})
	s.dirs[dir] = c
	if now, _ := os.Lstat(dir + "/packed-refs"); now != nil && (c.file == nil || !os.SameFile(now, c.file) || !now.ModTime().Equal(c.file.ModTime())) {
		v := openView(dir)
		defer v.close()
		packed, err := v.read("packed-refs")
		if err != nil {
			return
		}
		c.file, c.packed = now, gitrefs.ParsePacked(packed)
	}
	if loose := gitrefs.ParseLoose(content); loose.Value != c.packed[name].Value {
		c.under[coverName(name, loose)] = c.packed[name]
	}
}

// Survey is called when a command ends, with the absolute paths that it changed.
// It returns what Plan needs besides the rows, for each git directory among them.
func (s *Surveyor) Survey(changed []string) map[string][]byte {
	inside := map[string][]string{}
	for _, file := range changed {
		if dir, ok := meaningful(file); ok {
			inside[dir] = append(inside[dir], file[len(dir)+1:])
		}
	}
	var surveys map[string][]byte
	for dir, files := range inside {
		// A plan can do without the survey, and says so where it falls short.
		if encoded, err := takeSurvey(dir, files, cmp.Or(s.dirs[dir], &covering{}).under); err == nil {
			if surveys == nil {
				surveys = map[string][]byte{}
			}
			surveys[dir] = encoded
		}
	}
	return surveys
}

func takeSurvey(dir string, changed []string, noted map[string]gitrefs.Ref) ([]byte, error) {
	v := openView(dir)
	defer v.close()
	now, err := loadStore(v)
	if err != nil {
		return nil, err
	}
	s := survey{gitrefs.NewTable()}
	maps.Copy(s.Refs, noted)
	for _, checkout := range v.checkouts() {
		head := now.refs[checkout+"HEAD"]
		s.Refs[headMark+checkout+"HEAD"], s.Refs[headMark+head.Target()] = head, now.refs[head.Target()]
		if now.stacks[checkout] != nil && slices.Contains(changed, checkout+tablesList) {
			if err := s.addStack(v, checkout, changed); err != nil {
				return nil, err
			}
		}
	}
	for _, file := range changed {
		switch kind := kindOf(file); {
		case len(now.stacks) > 0:
		case kind == looseRef && (v.file(file).Exists || now.packed[file].Value == ""):
			// Otherwise someone has packed it while the command ran.
			s.Refs[underMark+file] = now.packed[file]
		case kind == packedRefs:
			for _, name := range v.files("refs") {
				s.Refs[looseMark+name] = gitrefs.Ref{}
			}
		}
	}
	for _, ref := range s.Refs {
		if ref.Target() == "" {
			s.IDSize = max(s.IDSize, len(ref.Value)/2)
		}
	}
	return s.Encode()
}

// addStack notes the records that the command's new reftables cover.
func (s survey) addStack(v *view, checkout string, changed []string) error {
	list, err := v.read(checkout + tablesList)
	tables := tablePaths(checkout, list)
	first := slices.IndexFunc(tables, func(table string) bool { return slices.Contains(changed, table) })
	if err != nil || first < 0 {
		return err
	}
	older, err := readTables(tables[:first], v.file)
	if err != nil {
		return err
	}
	newer, err := readTables(tables[first:], v.file)
	if err != nil {
		return err
	}
	s.IDSize = newer.IDSize
	for name := range newer.Refs {
		s.Refs[underMark+checkout+name] = older.Refs[name]
	}
	for name, log := range newer.Logs {
		for index := range log {
			if e, covered := older.Logs[name][index]; covered {
				s.SetLog(underMark+checkout+name, e)
			}
		}
	}
	return nil
}

func parseSurvey(encoded []byte) survey {
	table, err := gitrefs.ParseTable(encoded)
	if err != nil {
		table = gitrefs.NewTable()
	}
	return survey{table}
}

func (s survey) taken() bool { return len(s.Refs) > 0 }

// NeedsAfter reports whether Plan reads what a command left in the file at an
// absolute path, so that this has to be kept at any size.
func NeedsAfter(file string) bool {
	_, ok := meaningful(file)
	return ok
}

// meaningful returns the git directory of a file that holds refs, a reflog or an
// index. It looks at the disk only for a name that such a file can have.
func meaningful(file string) (dir string, ok bool) {
	name := path.Base(file)
	if name != "HEAD" && name != "index" && name != "packed-refs" && !strings.Contains(file, "/refs/") && !strings.Contains(file, "/reftable/") {
		return "", false
	}
	dir, ok = Find(path.Dir(file), func(file string) bool {
		_, err := os.Lstat(file)
		return err == nil
	})
	if !ok {
		return "", false
	}
	kind := kindOf(file[len(dir)+1:])
	return dir, kind.holdsRefs() || kind == index
}
