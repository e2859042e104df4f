// Lays the page out. Only the chosen kernel is drawn, and the address says which: #kernel=2&launch=5.

const page = document.getElementById("page");
addEventListener("error", event => page.prepend(el("p.warning", {id: "failure"},
                                                   `This page could not be drawn: ${event.message}`)));

const runs = readRuns(), kernels = kernelsOf(runs), isComparison = runs.length > 1;

function badge(run) {
    return isComparison && el("span.badge", {style: `background: ${COLOURS[run.index]}`}, run.letter);
}

// How B's cost stands to A's.
function change([a, b], isEstimate) {
    if (!isComparison || !a || !b || runs[0].timed !== runs[1].timed) return null;
    const factor = Math.max(a / b, b / a).toFixed(2),
          [better, worse] = runs[0].timed ? ["faster", "slower"] : ["fewer", "more"];
    return factor === "1.00"
               ? el("span.change", `${isEstimate ? "~" : ""}no change`)
               : el(`span.change.${b < a ? "better" : "worse"}`, 
                    `${isEstimate ? "~" : ""}${factor}× ${b < a ? better : worse}`);
}

function header() {
    const describe = run => el("p", badge(run), [
        run.label,
        `${run.gpu} (${run.config["core.count"]} cores at ${whole(run.config["core.clock"])} MHz)`,
        counted(run.kernels.length, "launch", "launches"),
        run.total.estimated && `${whole(run.total.estimated_launches)} estimated`,
        run.total.partial && `${whole(run.total.untimed_launches)} not timed`,
        run.timed ? `${run.total.estimated ? "~" : ""}${duration(run.total.time_ns)} in ${
                        run.total.partial ? "the others" : "kernels"}`
                  : "functional",
    ].filter(Boolean).join("  ·  "));
    return el("header", el("h1", "Heddle"), el("div", runs.map(describe)),
              (runs[0].total.untimed_launches ?? 0) === (runs.at(-1).total.untimed_launches ?? 0) &&
                  change(runs.map(run => costOf(run, run.total)), runs.some(run => run.total.estimated)));
}

function kernelList() {
    const entries = kernels.map((kernel, index) => {
        const present = runs.filter(run => kernel.launches[run.index].length), [run] = present;
        const numbers = kernel.launches[run.index],
              share = ratio(kernel.costs[run.index], costOf(run, run.total));
        const isEstimate = runs.some(each => estimateMark(each, kernel.launches[each.index]));
        const place = present.length < runs.length ? `only in ${run.letter}`
                      : run.timed && !hasCycles(run, numbers)
                          ? null
                          : change(kernel.costs, isEstimate) ?? (run.total.estimated ? "~" : "") + percent(share);
        return el("a", {href: `#kernel=${index + 1}`, title: kernel.name, style: `--share: ${100 * share}%`},
                  el("span.name", kernel.name.replace(/^void /, "")),
                  el("span", launchesText(run, numbers, kernel.costs[run.index]),
                     numbers.length > 1 && ` in ${whole(numbers.length)} launches`, place && " · ", place),
                  hasCycles(run, numbers) &&
                      el("span", estimateMark(run, numbers), judgementOf(run, numbers).limited_by));
    });
    const filter = ({target}) => entries.forEach((entry, i) => {
        entry.hidden = !kernels[i].name.toLowerCase().includes(target.value.toLowerCase());
    });
    return el(
        "nav",
        kernels.length > 8 &&
            el("input",
               {type: "search", placeholder: `Find among ${whole(kernels.length)} kernels`, input: filter}),
        entries);
}

function verdict(view) {
    return el(
        "div.verdict",
        el("p.sentence", badge(view.run),
           view.timed ? ["Limited by ", el("b", view.limited_by), `: ${view.limited_by_detail}.`]
           : view.timing === "untimed"
               ? "It was not timed. Choose it with --time-kernels to see what limits it."
               : "A functional run has no times. Run without --functional to see what limits it."),
        view.estimates > 0 &&
            el("p.warning.estimate",
               view.numbers.length > 1
                   ? `${whole(view.estimates)} of these ${whole(view.numbers.length)} launches were`
                   : "This launch was",
               " not timed, so all times, rates and counters here are estimates.",
               view.listing && " The figures by line and over time are those of the timed launches."),
        !view.finished &&
            el("p.warning", "The run ended before this kernel did, so these are its figures so far."),
        el("ul.findings", view.findings.map(finding => findingElement(view, finding))));
}

function figureTiles(views) {
    const timed = text => view => (view.timed ? (view.estimates ? "~" : "") + text(view) : null);
    const shape = sides => sides.join("×").replace(/(×1)+$/, "");
    const tiles = [
        ["time", timed(view => duration(view.time_ns))],
        ["cycles", timed(view => whole(view.cycles))],
        ["instructions", view => whole(view.warp_instructions)],
        ["IPC", timed(view => figure(ratio(view.warp_instructions, view.cycles)))],
        ["grid", view => shape(view.grid)],
        ["block", view => shape(view.block)],
        [
            "registers",
            view => view.registers + (view.scalar_registers ? ` + ${view.scalar_registers} scalar` : "")
        ],
        ["shared", view => size(view.shared_bytes)],
        ["occupancy", view => percent(view.occupancy)],
        [
            "achieved",
            timed(view => percent(achievedOccupancy(view, view.counters["core.warp_cycles"], view.cycles)))
        ],
    ].filter(([, text]) => views.some(text));
    return el(
        "dl.tiles",
        tiles.map(
            ([name, text]) => el(
                "div", el("dt", name),
                views.map(view => el("dd", {style: isComparison ? `color: ${COLOURS[view.run.index]}` : null},
                                     text(view) ?? "–")))));
}

function counterTable(views) {
    const meanings = views[0].run.analysis.counters, isPair = views.length > 1;
    const names = [...new Set(views.flatMap(view => Object.keys(view.counters)))].filter(
        name => views.some(view => view.counters[name]));
    const difference = ([a, b]) =>
        (a && a !== b ? `${b > a ? "+" : "−"}${figure(Math.abs(100 * (b / a - 1)))}%` : "");
    return table(
        [
            "counter", ...views.map(view => badge(view.run) || "count"), ...(isPair ? ["change"] : []),
            "unit", "meaning"
        ],
        names.map(name => {
            const counts = views.map(view => view.counters[name] ?? 0);
            return el("tr", el("td", name), counts.map((count, i) => el("td.number", views[i].estimates > 0 && "~", whole(count))),
                      isPair && el("td.number", difference(counts)), el("td", meanings[name]?.unit),
                      el("td", meanings[name]?.meaning));
        }));
}

function settingsCard() {
    const names = [...new Set(runs.flatMap(run => Object.keys(run.config)))];
    const tableOf = shown =>
        table(["setting", ...runs.map(run => badge(run) || "value")],
              shown.map(name => el("tr", el("td", name),
                                   runs.map(run => el("td", String(run.config[name] ?? "–"))))));
    if (!isComparison) return folded("settings", "Settings", () => tableOf(names));
    const changed = names.filter(name => runs[0].config[name] !== runs[1].config[name]);
    if (!changed.length) return el("p.note", {id: "settings"}, "The two runs have the same settings.");
    return el("details.card", {id: "settings", open: changed.length <= 5},
              el("summary", counted(changed.length, "setting differs", "settings differ")), tableOf(changed));
}

function launchPicker(kernel, index, chosen) {
    const count = Math.max(...kernel.launches.map(numbers => numbers.length));
    const describe = place =>
        runs.filter(run => place < kernel.launches[run.index].length)
            .map(run => {
                const number = kernel.launches[run.index][place];
                return launchesText(run, [number], costOf(run, run.kernels[number]));
            })
            .join(" → ");
    return count > 1 &&
           el("select", {
               "aria-label": "launch",
               change: ({target}) => (location.hash = `kernel=${index + 1}&launch=${target.value}`)
           },
              el("option", {value: 0}, `All ${whole(count)} launches`),
              Array.from({length: count},
                         (_, place) => el("option", {value: place + 1, selected: place + 1 === chosen},
                                          `Launch ${place + 1}: ${describe(place)}`)));
}

function showKernel() {
    const address = new URLSearchParams(location.hash.slice(1));
    const index = kernels[address.get("kernel") - 1] ? address.get("kernel") - 1 : 0, kernel = kernels[index];
    const asked = Number(address.get("launch")),
          launch = kernel.launches.some(numbers => asked - 1 in numbers) ? asked : 0;
    const views = runs.flatMap(run => {
        const numbers =
            launch ? kernel.launches[run.index].slice(launch - 1, launch) : kernel.launches[run.index];
        return numbers.length ? [viewOf(run, numbers)] : [];
    });
    for (const view of views) {
        view.listing = view.code && listingOf(view.run, view.code);
        view.findings = findingsOf(view);
    }
    const timed = views.filter(view => view.timed);
    const counting = views.filter(view => Object.keys(view.counters).length); // plug-ins count when functional
    page.querySelector("main").replaceChildren(
        el("article",
           el("section.card", {id: "summary"},
              el("div.heading", el("h2", kernel.name),
                 views.length > 1 && change(views.map(view => costOf(view.run, view)), views.some(view => view.estimates)),
                 launchPicker(kernel, index, launch)),
              views.map(verdict), figureTiles(views)),
           isComparison && settingsCard(),
           timed.length > 0 && el("div.two", throughputCard(timed), stallCard(timed)), views.map(listingCard),
           timed.length > 0 &&
               [
                   el(timed.length > 1 ? "div.one" : "div.two", memoryCard(timed), rooflineCard(timed)),
                   timeCard(timed)
               ],
           occupancyCard(views), instructionCard(views),
           counting.length > 0 && folded("counters", "Counters", () => counterTable(counting)),
           !isComparison && settingsCard()));
    page.querySelectorAll("nav a").forEach((entry, i) => entry.classList.toggle("chosen", i === index));
    for (const view of views) {
        const first = view.findings.find(finding => finding.row);
        if (first) view.show(first.row, first.instruction);
    }
    drawCharts();
    scrollTo(0, 0);
}

function checkCard(run) {
    const who = (finding, key) => {
        const [action, thread, block, file, line, instruction] =
            ["action", "thread", "block", "file", "line", "instruction"].map(name => finding[key + name]);
        const place = file ? `${baseName(file)}:${line}` : instruction;
        return thread && el("div", `${place}: ${action ?? "reached"} by thread ${thread} of block ${block}`);
    };
    const rows = run.findings.map(
        finding => el("tr", el("td", finding.severity), el("td", finding.kernel),
                      el("td", finding.message, el("div", finding.allocation)),
                      el("td", who(finding, ""), who(finding, "other_"))));
    return card(`check${run.index ? "-b" : ""}`, [badge(run), "Check"], !rows.length && "It found nothing.",
                rows.length > 0 && table(["severity", "kernel", "finding", "where"], rows));
}

function showRuns() {
    document.title = `Heddle: ${runs.map(run => run.label || run.gpu).join(" and ")}`;
    page.replaceChildren(
        el("div", header(),
           runs.filter(run => !["finished", "check_failed"].includes(run.stop_reason))
               .map(run => el("p.warning.stop", badge(run),
                              `The run was cut short: ${run.stop_reason.replaceAll("_", " ")}.`)),
           runs.filter(run => run.findings).map(checkCard),
           kernels.length ? el("div.layout", kernelList(), el("main"))
                          : el("main", card("summary", "No kernel was launched."), settingsCard())));
    if (!kernels.length) return;
    addEventListener("hashchange", showKernel);
    showKernel();
}

function showOccupancy() {
    const [demand] = blocks("occupancy"), [gpu] = blocks("label");
    document.title = `Heddle: occupancy on ${gpu}`;
    page.replaceChildren(
        el("header", el("h1", "Heddle"),
           el("p",
              [
                  gpu, counted(demand.threads, "thread"), counted(demand.registers, "register"),
                  `${size(demand.shared_bytes)} shared`
              ].join("  ·  "))),
        el("main", card("occupancy", "Occupancy", CURVES_NOTE,
                        el("p.sentence", occupancySentence(demand, demand.groups, demand.limit)),
                        occupancyCurves([{demand, groups: demand.groups, colour: COLOURS[0]}]))));
    drawCharts();
}

if (runs.length)
    showRuns();
else
    showOccupancy();
