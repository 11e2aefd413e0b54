package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/arloliu/go-secs/v2/secs2"
	"github.com/arloliu/go-secs/v2/sml"
)

// rebuild makes an item anew from its values, since a decoded one remembers its bytes.
func rebuild(item secs2.Item) secs2.Item {
	size := int(item.Type()[len(item.Type())-1] - '0')
	switch leaf := item.(type) {
	case *secs2.ListItem:
		var children []secs2.Item
		for child := range leaf.Items() {
			children = append(children, rebuild(child))
		}
		return secs2.L(children...)
	case *secs2.ASCIIItem:
		return secs2.A(must(leaf.ToASCII()))
	case *secs2.JIS8Item:
		return secs2.J(must(leaf.ToJIS8()))
	case *secs2.LocalizedStrItem:
		return secs2.NewLocalizedStrItem(must(leaf.ToLocalizedStrHeader()), must(leaf.ToLocalizedStr()))
	case *secs2.BinaryItem:
		return secs2.B(must(leaf.ToBinary()))
	case *secs2.BooleanItem:
		return secs2.BOOLEAN(must(leaf.ToBoolean()))
	case *secs2.IntItem:
		return secs2.NewIntItem(size, must(leaf.ToInt()))
	case *secs2.UintItem:
		return secs2.NewUintItem(size, must(leaf.ToUint()))
	default:
		return secs2.NewFloatItem(size, must(item.ToFloat()))
	}
}

// convert turns standard input into standard output: lines of hex into the same items' bytes
// ("rebuild") or SML ("print"), or SML messages into lines of hex ("parse", "parse-strict").
func convert(mode string) {
	input := string(must(io.ReadAll(os.Stdin)))
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	if strings.HasPrefix(mode, "parse") {
		parser := sml.NewParser(sml.WithParserStrictMode(mode == "parse-strict"))
		for _, message := range must(parser.Parse(input)) {
			fmt.Fprintf(out, "%x\n", must(message.Item()).ToBytes())
		}
		return
	}
	for _, line := range strings.Fields(input) {
		item := must(secs2.DecodeOwned(must(hex.DecodeString(line))))
		if mode == "print" {
			fmt.Fprintln(out, item.ToSML())
		} else {
			fmt.Fprintf(out, "%x\n", rebuild(item).ToBytes())
		}
	}
}
