# Turns a subcommand's --help into roff: its usage, options, indented examples and prose.
function escaped(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return "\\&" text
}

function enter(kind) {
    if (kind == current)
        return
    if (current == "literal")
        print ".fi"
    if (kind == "prose" || kind == "literal")
        print ".PP"
    if (kind == "literal")
        print ".nf"
    current = kind
}

/^$/ { enter(""); next }

/^  --[a-z]/ {
    enter("option")
    match($0, /^  --[^ ]+( [^ ]+)?/)
    split(substr($0, 1, RLENGTH), form, " ")
    help = substr($0, RLENGTH + 1)
    sub(/^ +/, "", help)
    print ".TP\n\\fB" escaped(form[1]) "\\fI " escaped(form[2]) "\\fR\n" escaped(help)
    next
}

/^(usage:|      ) heddle / {
    enter("usage")
    split(substr($0, 8), parts, /  +/)
    print (parts[2] ? ".TP" : ".PP") "\n\\fB" escaped(parts[1]) "\\fR"
    if (parts[2])
        print escaped(toupper(substr(parts[2], 1, 1)) substr(parts[2], 2) ".")
    next
}

/^ / { enter("literal"); print escaped($0); next }

{ enter("prose"); print escaped($0) }

END { enter("") }
