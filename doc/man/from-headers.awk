# SPDX-License-Identifier: MIT
#
# Writes section 3 of the manual from the parts of <shmcoord.h>, in POSIX awk:
#
#	awk -v out=FOLDER -v version=VERSION -f from-headers.awk include/shmcoord/*.h
#
# Each function with a /** */ comment gets FUNCTION.3. The comment's first paragraph is its summary,
# and from "Returns" on it is the return value, where a line "-EFOO: ..." starts an entry.
# Each part gets shmcoord-PART.3, with its constants, types and a list of its functions.

BEGIN { WIDTH = 70 } # of a prototype, so that it fits 80 columns when indented

# Text

function trim(text) {
	gsub(/^[ \t\n]+|[ \t\n]+$/, "", text)
	return text
}

function one_line(text) {
	gsub(/[ \t\n]+/, " ", text)
	return trim(text)
}

# Starts with a capital, unless the first word is a name.
function sentence(text) {
	return text ~ /^[a-z]+[ ,']/ ? toupper(substr(text, 1, 1)) substr(text, 2) : text
}

function escape(text) {
	gsub(/\\/, "\\e", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

function code(text) {
	text = escape(text)
	gsub(/-/, "\\-", text)
	return text
}

# Sets `arguments` in italics, and functions, constants, errors and pages in bold.
function prose(text,    done, word) {
	text = escape(one_line(text))
	while (match(text, /`[^`]+`|[a-z_][a-z_0-9]*\([1-8]?\)|SHMCOORD_[A-Z_0-9]+|-E[A-Z0-9][A-Z0-9]+/)) {
		word = substr(text, RSTART, RLENGTH)
		done = done substr(text, 1, RSTART - 1)
		text = substr(text, RSTART + RLENGTH)
		gsub(/-/, "\\-", word)
		if (gsub(/`/, "", word))
			done = done "\\fI" word "\\fR"
		else if (sub(/\(/, "\\fR(", word))
			done = done "\\fB" word
		else
			done = done "\\fB" word "\\fR"
	}
	return done text "\n"
}

# Paragraphs, lists ("- ..."), errors ("-EFOO: ...") and examples (indented, after a blank line).
function paragraphs(text,    count, lines, i, line, done, pending, example) {
	count = split(text "\n", lines, "\n")
	for (i = 1; i <= count; i++) {
		line = lines[i]
		if (pending != "" && (line == "" || line ~ /^- |^-E[A-Z0-9, -]+: /)) {
			done = done entry(pending)
			pending = ""
		}
		if (pending == "" && line ~ /^(\t|  )/) {
			gsub(/\t/, "    ", line)
			example = example code(line) "\n"
			continue
		}
		if (example != "")
			done = done ".PP\n.EX\n" example ".EE\n"
		example = ""
		if (line != "")
			pending = trim(pending " " line)
	}
	return done
}

function entry(text,    colon) {
	if (sub(/^- /, "", text))
		return ".IP \\(bu 2\n" prose(text)
	if (text !~ /^-E[A-Z0-9, -]+: /)
		return ".PP\n" prose(text)
	colon = index(text, ":")
	return ".TP\n" prose(substr(text, 1, colon - 1)) prose(sentence(substr(text, colon + 2)))
}

# Breaks a prototype after commas, and aligns it with its bracket if that leaves room.
function wrap(prototype,    count, pieces, i, indent, line, done) {
	count = split(prototype, pieces, ", ")
	indent = index(prototype, "(")
	for (i = 2; i <= count; i++)
		if (indent + length(pieces[i]) >= WIDTH)
			indent = 8
	line = pieces[1]
	for (i = 2; i <= count; i++) {
		if (length(line ", " pieces[i]) < WIDTH) {
			line = line ", " pieces[i]
		} else {
			done = done "\\fB" code(line) ",\\fR\n"
			line = sprintf("%" indent "s%s", "", pieces[i])
		}
	}
	return done "\\fB" code(line) "\\fR\n"
}

# Reading

# Gives the text of the comment that starts `line`, reading on to its end.
function read_comment(line,    text, last) {
	sub(/^[ \t]*\/\*\*?/, "", line)
	do {
		last = sub(/[ \t]*\*\/.*/, "", line)
		sub(/^[ \t]*\*/, "", line)
		sub(/^ /, "", line)
		text = text line "\n"
	} while (!last && (getline line) > 0)
	return trim(text)
}

# Removes the comment that ends the current line, and gives its text.
function cut_comment(    start, text) {
	if (!(start = index($0, "/*")))
		return ""
	text = substr($0, start)
	$0 = substr($0, 1, start - 1)
	return read_comment(text)
}

function take_comment(    text) {
	text = paragraphs(comment)
	comment = ""
	return text
}

function read_constant(    line, note, name) {
	while (sub(/\\$/, "") && (getline line) > 0)
		$0 = $0 line
	note = cut_comment()
	name = $2
	$1 = $2 = ""
	return ".TP\n\\fB" code(name) "\\fR  " code(trim($0)) "\n" (note == "" ? "" : prose(note))
}

# A structure or enumeration as code, then what its comments say of each field.
function read_type(    body, notes, note, field) {
	do {
		note = note " " cut_comment()
		if ((field = one_line($0)) == "")
			continue
		body = body ($0 ~ /^[ \t]/ ? "    " : "") code(field) "\n"
		if (trim(note) != "")
			notes = notes ".TP\n\\fI" field_name(field) "\\fR\n" prose(note)
		note = ""
	} while ($0 !~ /^}/ && (getline) > 0)
	return ".PP\n.EX\n" body ".EE\n" notes
}

function field_name(field) {
	if (match(field, /\(\*[a-z_0-9]+\)/))
		return substr(field, RSTART + 2, RLENGTH - 3)
	sub(/ *(\[|=|;).*|,$/, "", field)
	sub(/.*[ *]/, "", field)
	return field
}

function read_declaration(    line) {
	while ($0 !~ /;/ && (getline line) > 0)
		$0 = $0 line
	cut_comment()
	line = one_line($0)
	gsub(/\( /, "(", line)
	return line
}

FNR == 1 {
	part = FILENAME
	gsub(/.*\/|\.h$/, "", part)
	part = "shmcoord-" part
	comment = ""
	next # the licence
}

/^\/\*/ {
	declarations[part] = declarations[part] take_comment()
	is_contract = /^\/\*\*/
	comment = read_comment($0)
	if (sub(/^Part of <shmcoord.h>:[ \n]/, "", comment)) {
		match(comment "\n", /\.[ \n]|$/)
		summary[part] = one_line(substr(comment, 1, RSTART - 1))
		comment = trim(substr(comment, RSTART + 1))
		introduction[part] = take_comment()
	}
	next
}

/^#define/ {
	declarations[part] = declarations[part] take_comment()
	declarations[part] = declarations[part] read_constant()
	next
}

/^(struct|union|enum) .*[{]/ {
	name = $1 " " $2
	types[++type_count] = name
	definition[name] = take_comment()
	definition[name] = definition[name] read_type()
	declarations[part] = declarations[part] definition[name]
	next
}

/^[a-z]/ {
	declaration = read_declaration()
	if (is_contract && declaration !~ /^typedef/ && match(declaration, /shmcoord_[a-z_0-9]+\(/)) {
		name = substr(declaration, RSTART, RLENGTH - 1)
		functions[++function_count] = name
		part_of[name] = part
		prototype[name] = declaration
		match(comment, /\n\n|$/)
		contract[name] = trim(substr(comment, RSTART))
		summary[name] = one_line(substr(comment, 1, RSTART - 1))
		comment = ""
	} else if (comment != "" || declaration ~ /^typedef/) {
		declarations[part] = declarations[part] take_comment() ".PP\n.EX\n" wrap(declaration) ".EE\n"
	}
	is_contract = 0
}

# Writing

function section(title, text) {
	sub(/^\.PP\n/, "", text)
	return text == "" ? "" : ".SH " title "\n" text
}

function heading(name, synopsis,    line) {
	line = summary[name]
	gsub(/`|\.$/, "", line)
	if (line !~ /^[A-Z][A-Z]/)
		line = tolower(substr(line, 1, 1)) substr(line, 2)
	return ".\\\" Generated from <shmcoord.h>.\n" \
	       ".TH " code(name) " 3 \"\" \"shmcoord " version "\" \"shmcoord manual\"\n.nh\n.ad l\n" \
	       section("NAME", code(name) " \\- " escape(line) "\n") \
	       section("LIBRARY", "libshmcoord (\\fBpkg\\-config \\-\\-cflags \\-\\-libs shmcoord\\fR)\n") \
	       section("SYNOPSIS", ".nf\n\\fB#include <shmcoord.h>\\fR\n" synopsis ".fi\n")
}

function write_page(name, text,    file) {
	file = out "/" name ".3"
	printf "%s", text > file
	close(file)
}

function write_function(name,    text, returns, used, related, i) {
	text = summary[name] "\n\n" contract[name]
	if (match(text, /\nReturns[ :]/)) {
		returns = substr(text, RSTART + 1)
		text = substr(text, 1, RSTART)
	}
	for (i = 1; i <= type_count; i++)
		if (index(prototype[name], types[i] " "))
			used = used definition[types[i]]
	for (i = 1; i <= function_count; i++)
		if (functions[i] != name && index(contract[name], functions[i] "()"))
			related = related ".BR " functions[i] " (3),\n"
	write_page(name, heading(name, ".PP\n" wrap(prototype[name])) \
		   section("DESCRIPTION", paragraphs(text)) \
		   section("RETURN VALUE", paragraphs(returns)) \
		   section("TYPES", used) \
		   section("SEE ALSO", related ".BR " code(part_of[name]) " (3),\n.BR shmcoord (7)\n"))
}

function write_part(name,    listed, i) {
	for (i = 1; i <= function_count; i++)
		if (part_of[functions[i]] == name)
			listed = listed ".TP\n.BR " functions[i] " (3)\n" prose(summary[functions[i]])
	write_page(name, heading(name, "") \
		   section("DESCRIPTION", introduction[name]) \
		   section("FUNCTIONS", listed) \
		   section("CONSTANTS AND TYPES", declarations[name]) \
		   section("SEE ALSO", ".BR shmcoord (7)\n"))
}

END {
	for (number = 1; number <= function_count; number++)
		write_function(functions[number])
	for (part in introduction)
		write_part(part)
}
