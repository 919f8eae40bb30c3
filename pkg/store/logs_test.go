package store

import (
	"testing"
	"time"
)

func TestLogIsReadInPages(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		full := LogLine{Seq: 1, Epoch: 7, Time: morning, Host: "n1", Step: "host/n1/images", Text: "one"}
		succeed(t, s.AppendLog(ctx, "prod", full, LogLine{Text: "two", Origin: "job:0"}))
		succeed(t, s.AppendLog(ctx, "test", LogLine{Text: "elsewhere"}))
		succeed(t, s.AppendLog(ctx, "prod"))
		succeed(t, s.AppendLog(ctx, "prod", LogLine{Text: "two again", Origin: "job:0"}, LogLine{Text: "a\x00b\xff"}))

		page := value(s.Log(ctx, "prod", 0, 2))
		wantEqual(t, page[0], full)
		wantEqual(t, logTexts(page), []string{"one", "two"})
		wantEqual(t, logTexts(value(s.Log(ctx, "prod", page[1].Seq, 2))), []string{"a\ufffdb\ufffd"})
	})
}

// A line that is committed after one with a higher number would be passed over for good.
func TestFollowerMissesNoLine(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		const each = 20
		ctx := t.Context()
		followed := atOnce(t, func(int) (lines []LogLine, _ error) {
			var after int64
			for range each {
				if err := s.AppendLog(ctx, "prod", LogLine{Time: time.Unix(1, 0)}); err != nil {
					return nil, err
				}
				page, err := s.Log(ctx, "prod", after, 1000)
				if err != nil {
					return nil, err
				}
				lines, after = append(lines, page...), page[len(page)-1].Seq
			}
			return lines, nil
		})
		whole := value(s.Log(ctx, "prod", 0, 1000))
		wantEqual(t, len(whole), each*len(followed))
		for _, lines := range followed {
			wantEqual(t, lines, whole[:len(lines)])
		}
	})
}

func logTexts(lines []LogLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}
