// Checks ledgerscan's keys, seals and proofs with the code behind Go's checksum database.
//
// Its arguments are the binary and an empty folder.
package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const rows = 5003

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func ledgerscan(arguments ...any) string {
	command := exec.Command(os.Args[1])
	for _, argument := range arguments {
		command.Args = append(command.Args, fmt.Sprint(argument))
	}
	return string(must(command.Output()))
}

func sealFile(count int64) string {
	return fmt.Sprintf("%d.seal", count)
}

// open returns the count and the root of a seal that the key has signed.
func open(seal string, key note.Verifier) (int64, tlog.Hash) {
	lines := strings.Split(must(note.Open([]byte(seal), note.VerifierList(key))).Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

// split returns the first few lines of a proof, its hashes, and its seal.
func split(proof string, few int) ([]string, []tlog.Hash, string) {
	start, seal, _ := strings.Cut(proof, "\n\n")
	lines := strings.Split(start, "\n")
	var hashes []tlog.Hash
	for _, line := range lines[few:] {
		hashes = append(hashes, must(tlog.ParseHash(line)))
	}
	return lines[:few], hashes, seal
}

func checkRow(line, count int64, ledger [][]byte, key note.Verifier) {
	header, hashes, seal := split(ledgerscan("proof", "row", line, "--seal", sealFile(count), "-p", "team"), 3)
	row := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(header[1], "extra ")))
	if !bytes.Equal(row, ledger[line-1]) || header[2] != fmt.Sprint("index ", line-1) {
		log.Panicf("the proof of line %d is about another", line)
	}
	size, root := open(seal, key)
	entry := sha256.Sum256(row)
	check(tlog.CheckRecord(hashes, size, root, line-1, tlog.RecordHash(entry[:])))
}

func checkGrowth(old, count int64, key note.Verifier) {
	_, hashes, seal := split(ledgerscan("proof", "growth", "--from", sealFile(old), "--seal", sealFile(count), "-p", "team"), 1)
	size, root := open(seal, key)
	oldSize, oldRoot := open(string(must(os.ReadFile(sealFile(old)))), key)
	check(tlog.CheckTree(hashes, size, root, oldSize, oldRoot))
}

// checkKeys has each side read the other's keys, and a seal that a witness has signed too.
func checkKeys(public string) {
	seal := must(os.ReadFile(sealFile(rows)))
	text := must(note.Open(seal, note.VerifierList(must(note.NewVerifier(public))))).Text
	own := must(note.NewSigner(strings.TrimSpace(string(must(os.ReadFile("own.key"))))))
	if !bytes.Equal(must(note.Sign(&note.Note{Text: text}, own)), seal) {
		log.Panic("Go signs the same text differently")
	}

	otherPrivate, otherPublic, err := note.GenerateKey(rand.Reader, "example.org/go")
	check(err)
	check(os.WriteFile("go.key", []byte(otherPrivate), 0o600))
	open(ledgerscan("proof", "seal", "--signing-key", "go.key", "-p", "team", "--key-file", "team/sample.key"), must(note.NewVerifier(otherPublic)))
	witnessed := must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(otherPrivate)), own))
	check(os.WriteFile("witnessed.seal", witnessed, 0o600))
	ledgerscan("proof", "check", "witnessed.seal", "--public-key", public)
}

func main() {
	check(os.Chdir(os.Args[2]))
	ledgerscan("sample", "team", "--rows", rows)
	ledger := bytes.Split(must(os.ReadFile("team/.agentteams/proposal-ledger.jsonl")), []byte("\n"))
	public := strings.TrimSpace(ledgerscan("proof", "keygen", "--name", "example.org/team", "--output", "own.key"))
	key := must(note.NewVerifier(public))

	counts := []int64{1, 2, 3, 7, 8, 600, 1024, 1025, 4096, rows}
	for place, count := range counts {
		ledgerscan("proof", "seal", "--signing-key", "own.key", "--count", count, "--output", sealFile(count), "-p", "team", "--key-file", "team/sample.key")
		for _, earlier := range counts[:place+1] {
			checkRow(earlier, count, ledger, key)
			checkGrowth(earlier, count, key)
		}
	}
	checkKeys(public)
	fmt.Println("Go accepts the keys, the seals and the proofs.")
}
