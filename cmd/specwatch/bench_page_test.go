package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func reportMedian(b *testing.B, step func()) {
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		step()
		times = append(times, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times), "ms")
}

// BenchmarkPage gives the median time for the server to send each view.
func BenchmarkPage(b *testing.B) {
	views := [][2]string{
		{"board", ""}, {"change", "change?name=" + changeName(0)}, {"spec", "spec?domain=" + domainName(0)}, {"search", "specs?q=behaviour+7+keypad"},
		{"history", "history?name=" + changeName(0)}, {"archive", "archive"}, {"archive search", "archive?q=behaviour+7+keypad"},
	}
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) {
			w := grown(b, s)
			w.run("specwatch", "continue", changeName(0))
			address := w.serve()
			for _, view := range views {
				b.Run(view[0], func(b *testing.B) {
					reportMedian(b, func() {
						if response, body := w.fetch(http.MethodGet, address+view[1], nil); response.StatusCode != http.StatusOK {
							b.Fatal(body)
						}
					})
				})
			}
		})
	}
}

// BenchmarkLargeDiff gives the median time until Chromium has drawn a diff of 300 files and 20,400 changed lines.
func BenchmarkLargeDiff(b *testing.B) {
	w := newWorkspace(b)
	for file := range 300 {
		w.put(fmt.Sprintf("src/part%d.go", file), strings.Repeat(fmt.Sprintf("\tif total := count(orders, %d); total < limit {\n\t\treturn\n", file), 34))
	}
	w.commitAll()
	w.applied("large", `sed -i 's/total < limit/total <= limit/' src/*`)
	address := w.serve() + "code?name=large"
	page := w.browse(address)
	reportMedian(b, func() {
		page.open(address)
		page.until(`document.querySelectorAll(".plus, .minus").length == 20400 && performance.getEntriesByType("paint").length > 0`)
	})
}
