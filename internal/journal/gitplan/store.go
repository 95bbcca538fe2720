package gitplan

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

const tablesList = "reftable/tables.list"

// A store is a repository's refs and reflogs by value. A ref of a linked worktree
// has that checkout's prefix before its name, as its loose file has.
type store struct {
	*view
	refs   map[string]gitrefs.Ref
	logs   map[string][]gitrefs.LogEntry // those that have been read
	packed map[string]gitrefs.Ref
	stacks map[string]*gitrefs.Table // by checkout, where reftables are in use
}

func loadStore(v *view) (*store, error) {
	packed, err := v.read("packed-refs")
	if err != nil {
		return nil, err
	}
	s := &store{view: v, packed: gitrefs.ParsePacked(packed), logs: map[string][]gitrefs.LogEntry{}, stacks: map[string]*gitrefs.Table{}}
	s.refs = maps.Clone(s.packed)
	for _, checkout := range v.checkouts() {
		if v.file(checkout + tablesList).Exists {
			err = s.loadStack(checkout)
		} else {
			err = s.loadLoose(checkout)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *store) loadLoose(checkout string) error {
	for _, path := range append(s.files(checkout+"refs"), checkout+"HEAD") {
		content, err := s.read(path)
		if err != nil {
			return err
		}
		if kindOf(path) == looseRef && s.file(path).Exists {
			s.refs[path] = gitrefs.ParseLoose(content)
		}
	}
	return nil
}

func (s *store) loadStack(checkout string) error {
	list, err := s.read(checkout + tablesList)
	if err != nil {
		return err
	}
	stack, err := readTables(tablePaths(checkout, list), s.file)
	if err != nil {
		return err
	}
	s.stacks[checkout] = stack
	for name, ref := range stack.Refs {
		s.refs[checkout+name] = ref
	}
	return nil
}

func tablePaths(checkout string, list []byte) (paths []string) {
	for name := range strings.FieldsSeq(string(list)) {
		paths = append(paths, checkout+"reftable/"+name)
	}
	return paths
}

// readTables merges reftables, of which the first is the oldest.
func readTables(paths []string, file func(string) File) (*gitrefs.Table, error) {
	stack := gitrefs.NewTable()
	for _, path := range paths {
		if !file(path).Exists {
			return nil, fmt.Errorf("%s is gone", path)
		}
		content, err := file(path).content()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		table, err := gitrefs.ParseTable(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		stack.Cover(table)
	}
	return stack, nil
}

func logPath(name string) string {
	checkout, inside := split(name)
	return checkout + "logs/" + inside
}

func (s *store) log(name string) ([]gitrefs.LogEntry, error) {
	if log, known := s.logs[name]; known {
		return log, nil
	}
	if checkout, inside := split(name); s.stacks[checkout] != nil {
		return s.stacks[checkout].Log(inside), nil
	}
	content, err := s.read(logPath(name))
	return gitrefs.ParseLog(content), err
}

// become plans the writes that give the named refs, and the logs that it has
// changed, the values that they have in want.
func (s *store) become(want *store, names []string) error {
	tables, unpack := map[string]*gitrefs.Table{}, map[string]bool{}
	for _, name := range names {
		log, err := s.log(name)
		if err != nil {
			return err
		}
		ref := want.refs[name]
		wanted, relog := want.logs[name]
		move, relog := ref.Value != s.refs[name].Value, relog && !slices.Equal(log, wanted)
		checkout, inside := split(name)
		if s.stacks[checkout] == nil {
			if move {
				s.setLoose(name, ref, unpack)
			}
			if relog {
				s.setLogFile(name, wanted)
			}
			continue
		}
		if (move || relog) && tables[checkout] == nil {
			tables[checkout] = gitrefs.NewTable()
		}
		if move {
			tables[checkout].Refs[inside] = ref
		}
		if relog {
			setLogRecords(tables[checkout], inside, log, wanted)
		}
	}
	if len(unpack) > 0 {
		packed, err := s.read("packed-refs")
		if err != nil {
			return err
		}
		s.write("packed-refs", gitrefs.WithoutPacked(packed, unpack))
	}
	for checkout, table := range tables {
		if err := s.push(checkout, table); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) setLoose(name string, ref gitrefs.Ref, unpack map[string]bool) {
	if ref.Value != "" && ref.Value != s.packed[name].Value {
		s.clear(name)
		s.write(name, []byte(ref.Value+"\n"))
		return
	}
	s.remove(name)
	if ref.Value != s.packed[name].Value {
		unpack[name] = true
	}
}

func (s *store) setLogFile(name string, log []gitrefs.LogEntry) {
	if len(log) == 0 {
		s.remove(logPath(name))
		return
	}
	s.clear(logPath(name))
	s.write(logPath(name), gitrefs.FormatLog(log))
}

// clear removes the empty folders that git leaves below the name of a ref.
func (s *store) clear(path string) {
	s.walk(path, func(inner string, folder bool) {
		if folder {
			s.remove(inner)
		}
	})
}

func setLogRecords(table *gitrefs.Table, name string, log, wanted []gitrefs.LogEntry) {
	old := map[uint64]gitrefs.LogEntry{}
	for _, e := range log {
		old[e.Index] = e
		table.SetLog(name, gitrefs.LogEntry{Index: e.Index})
	}
	var last uint64
	for _, e := range wanted {
		e.Index = max(e.Index, last+1)
		last, table.Max = e.Index, max(table.Max, e.Index)
		if table.SetLog(name, e); old[e.Index] == e {
			delete(table.Logs[name], e.Index)
		}
	}
}

// push puts a table on top of a checkout's stack, as git does for a transaction.
func (s *store) push(checkout string, table *gitrefs.Table) error {
	stack := s.stacks[checkout]
	table.IDSize, table.Min = stack.IDSize, stack.Max+1
	table.Max = max(table.Max, table.Min)
	content, err := table.Encode()
	if err != nil {
		return err
	}
	list, err := s.read(checkout + tablesList)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("0x%012x-0x%012x-%08x.ref", table.Min, table.Max, crc32.ChecksumIEEE(content))
	s.write(checkout+"reftable/"+name, content)
	s.write(checkout+tablesList, append(bytes.Clone(list), name+"\n"...))
	return nil
}
