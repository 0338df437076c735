package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
)

// The layout, in pixels. The legend lies under the plot, in two columns.
const (
	width                    = 760.0
	left, right, top, bottom = 76.0, 736.0, 44.0, 320.0
	plotWidth                = right - left
	lineHeight               = 18.0
	// slantedWidth is the most that a slanted label takes.
	slantedWidth = 200.0
	// letterWidth is about that of the 12-pixel font, whichever the reader has.
	letterWidth = 6.5
)

// picture is an SVG file under way.
type picture struct {
	bytes.Buffer
	up scale
}

// start draws everything but the x axis's ticks and the data. It leaves extra room for ticks that are slanted.
func (c Chart) start(values int, extra float64) (*picture, error) {
	highest, err := c.highest(values)
	if err != nil {
		return nil, err
	}
	p := &picture{up: newScale(0, highest)}
	rows := (len(c.Series) + 1) / 2
	legendTop := bottom + 64 + extra
	height := legendTop + lineHeight*float64(rows)
	p.printf(
		`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" font-family="sans-serif" font-size="12" fill="#222">`,
		width,
		height,
	)
	p.printf(`<title>%s</title><rect width="%g" height="%g" fill="#fff"/>`, escape(c.Title), width, height)
	p.text(left, 24, `font-size="14" font-weight="bold"`, shorten(c.Title, plotWidth*0.8))
	p.text(left+plotWidth/2, bottom+40+extra, `text-anchor="middle"`, shorten(c.XLabel, plotWidth))
	p.text(-(top+bottom)/2, 18, `text-anchor="middle" transform="rotate(-90)"`, shorten(c.YLabel, bottom))
	for _, tick := range p.up.ticks() {
		p.printf(`<path d="M%g %.1fH%g" stroke="#ddd"/>`, left, p.y(tick), right)
		p.text(left-6, p.y(tick)+4, `text-anchor="end"`, number(tick))
	}
	for s, series := range c.Series {
		x, y := left+plotWidth/2*float64(s/rows), legendTop+lineHeight*float64(s%rows)
		p.printf(`<rect x="%g" y="%g" width="12" height="12" fill="%s"/>`, x, y-10, palette[s])
		p.text(x+18, y, `text-anchor="start"`, shorten(series.Name, plotWidth/2-18))
	}
	return p, nil
}

func (p *picture) finish() []byte {
	p.printf("</svg>")
	return p.Bytes()
}

func (p *picture) y(value float64) float64 { return bottom - (bottom-top)*p.up.share(value) }

func (p *picture) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *picture) text(x, y float64, attributes, text string) {
	p.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, escape(text))
}

func (p *picture) groupLabel(x float64, name string, slanted bool) {
	if slanted {
		p.text(x, bottom+14, fmt.Sprintf(`text-anchor="end" transform="rotate(-35 %.1f %g)"`, x, bottom+14),
			shorten(name, slantedWidth))
	} else {
		p.text(x, bottom+18, `text-anchor="middle"`, name)
	}
}

func textWidth(text string) float64 { return letterWidth * float64(len([]rune(text))) }

func shorten(text string, room float64) string {
	if letters, most := []rune(text), max(int(room/letterWidth), 1); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return text
}

// escape also replaces what XML cannot hold at all.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return escaped.String()
}
