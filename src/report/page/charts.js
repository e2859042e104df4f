// The charts, by Chart.js. Each takes one view, or two to compare, and is drawn once it is in the page.

const COLOURS = ["#2f6fb3", "#e08a1e"], ALARM = "#c9402f";

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#3d4754";
Chart.defaults.borderColor = "#e8ebef";
Chart.defaults.locale = "en-US";
Chart.defaults.plugins.legend.labels.boxWidth = 12;

const undrawn = [], drawn = [];

function chart(description, height, settings) {
    const canvas = el("canvas", {role: "img", "aria-label": description});
    undrawn.push([canvas, settings]);
    return el("div.chart", {style: `height: ${height}px`}, canvas);
}

function drawCharts() {
    for (const old of drawn.splice(0)) old.destroy();
    for (const [canvas, settings] of undrawn.splice(0)) drawn.push(new Chart(canvas, settings));
}

const axis = (text, more) => ({title: {display: true, text}, ...more});

const barValues = format => ({
    id: "values",
    afterDatasetsDraw(drawing) {
        Object.assign(drawing.ctx,
                      {fillStyle: Chart.defaults.color, textAlign: "left", textBaseline: "middle"});
        for (const meta of drawing.getSortedVisibleDatasetMetas())
            meta.data.forEach((bar, i) => drawing.ctx.fillText(
                                  format(drawing.data.datasets[meta.index].data[i]), bar.x + 5, bar.y));
    },
});

// `countsOf` gives a view's [name, value] pairs. The largest come first, and a name's largest value counts.
function bars(views, countsOf, {format, most = 10, max, alarmAt = Infinity}) {
    const ascending = pairs => pairs.filter(([, value]) => value > 0).sort((a, b) => a[1] - b[1]);
    const series = views.map(view => new Map(ascending(countsOf(view))));
    const names =
        [...new Set(ascending(series.flatMap(each => [...each])).reverse().map(([name]) => name))].slice(
            0, most);
    if (!names.length) return el("p.note", "Nothing was counted.");
    const datasets =
        views.map((view, i) => ({
                      label: view.run.letter,
                      data: names.map(name => series[i].get(name) ?? 0),
                      backgroundColor: bar =>
                          (views.length === 1 && bar.raw >= alarmAt ? ALARM : COLOURS[view.run.index]),
                      categoryPercentage: 0.85,
                  }));
    const description =
        names.map((name, i) => `${name} ${datasets.map(set => format(set.data[i])).join(" to ")}`);
    return chart(description.join(", "), 36 + names.length * (views.length > 1 ? 30 : 22), {
        type: "bar",
        data: {labels: names, datasets},
        plugins: [barValues(format)],
        options: {
            indexAxis: "y",
            layout: {padding: {right: 40}},
            scales: {
                x: {suggestedMax: max, ticks: {callback: format, maxTicksLimit: 6}},
                y: {grid: {display: false}, ticks: {autoSkip: false}},
            },
            plugins: {legend: {display: false}, tooltip: {callbacks: {label: item => format(item.raw)}}},
        },
    });
}

// Evergreen's engines are its pipelines under other names.
const loadsOf = view => view.loads.filter(([name]) => !view.clauses || !/pipeline|issue slots/.test(name));

const throughputCard = views =>
    card("throughput", "Throughput against each peak",
         "The busiest resources, over the time that is not launch overhead.",
         bars(views, view => loadsOf(view).map(([name, load]) => [name, Math.min(load, 1)]),
              {format: percent, max: 1, alarmAt: 0.6}));

function stallCard(views) {
    const busyCycles = ({counters}) => [["issuing", counters["scheduler.issue"]],
                                        ...stallsOf(counters)
                                            .filter(([name]) => name !== "stall.idle")
                                            .map(([name, count]) => [stallName(name), count]),
    ];
    const busy = view => sum(busyCycles(view), ([, count]) => count);
    const shares = views.map(view => percent(ratio(busy(view), busy(view) + view.counters["stall.idle"])));
    return card("stalls", "Stalls",
                `What the schedulers did while they had warps: ${shares.join(" and ")} of their time.`,
                bars(views, view => busyCycles(view).map(([name, count]) => [name, ratio(count, busy(view))]),
                     {format: percent}));
}

// Samples are running totals, so each interval's rate is a step.
function stepsOf(view, key, rateOf) {
    const {cycles, [key]: totals} = view.samples;
    const steps = cycles.map(
        (end, i) => ({x: end, y: rateOf(totals[i] - (totals[i - 1] ?? 0), end - (cycles[i - 1] ?? 0))}));
    return [{x: 0, y: steps[0].y}, ...steps];
}

function overTime(views, title, lines, y = {}) {
    const datasets = views.flatMap(
        view => lines.map(([name, key, rateOf], i) => ({
                              label: views.length > 1 ? `${name} ${view.run.letter}` : name,
                              data: stepsOf(view, key, (amount, cycles) => rateOf(view, amount, cycles)),
                              borderColor: COLOURS[view.run.index] + (i ? "70" : ""),
                              backgroundColor: COLOURS[view.run.index] + (i ? "08" : "28"),
                              borderWidth: 1.5,
                              pointRadius: 0,
                              stepped: "after",
                              fill: views.length === 1,
                          })));
    const end = Math.max(...views.map(view => view.samples.cycles.at(-1)));
    return chart(`${title} over time`, 190, {
        type: "line",
        data: {datasets},
        options: {
            interaction: {mode: "nearest", axis: "x", intersect: false},
            scales: {
                x: axis(
                    "cycle",
                    {type: "linear", max: end, ticks: {callback: brief, maxTicksLimit: 6, maxRotation: 0}}),
                y: axis(title, {beginAtZero: true, ...y}),
            },
            plugins: {legend: {display: lines.length > 1}},
        },
    });
}

function timeCard(allViews) {
    const views = allViews.filter(view => view.samples?.cycles.length);
    if (!views.length) return null;
    const bandwidth = (view, bytes, cycles) => perNs(view.run, ratio(bytes, cycles));
    return card(
        "time", "Over time",
        [
            views.some(view => view.numbers.length > 1) &&
                `The longest ${views.some(view => view.estimates) ? "timed " : ""}launch. `,
            "Here a warp counts as resident until its whole work-group ends."
        ],
        el("div.three",
           overTime(views, "IPC",
                    [["IPC", "warp_instructions", (view, count, cycles) => ratio(count, cycles)]]),
           overTime(views, "occupancy, %",
                    [["occupancy", "warp_cycles", (...all) => 100 * achievedOccupancy(...all)]],
                    {suggestedMax: 100}),
           overTime(views, "GB/s", [["DRAM", "dram_bytes", bandwidth], ["L2", "l2_bytes", bandwidth]])));
}

function instructionCard(views) {
    const histogram = (title, key, nameOf = name => name) =>
        el("div", el("h4", title),
           bars(views, view => Object.entries(view[key]).map(([name, count]) => [nameOf(name), count]),
                {format: brief, most: 12}));
    return card(
        "instructions", "Instructions", "The commonest, counted once for each warp.",
        el("div.three", histogram("By opcode", "by_opcode"),
           histogram("By class", "by_class", name => (name === "none" ? "removed" : name)),
           el("div", histogram("By active lanes", "by_active_lanes", name => counted(Number(name), "lane")),
              views.some(view => view.clauses) &&
                  histogram("Bundles by filled slots", "by_slots", name => counted(Number(name), "slot")))));
}

// Each of `kernels` is {demand, groups, colour}.
function occupancyCurves(kernels) {
    const curve = (key, title, unit = 1) => chart(`resident warps against ${title}`, 210, {
        type: "scatter",
        data: {
            datasets: kernels.flatMap(({demand, groups, colour}) => [{
                                          data: [{x: demand[key] / unit, y: groups * demand.group_warps}],
                                          pointRadius: 6,
                                          clip: 8,
                                          backgroundColor: kernels.length > 1 ? colour : ALARM
                                      },
                                                                     {
                                                                         data: demand[`by_${key}`].map(
                                                                             ([x, y]) => ({x: x / unit, y})),
                                                                         showLine: true,
                                                                         stepped: "before",
                                                                         pointRadius: 0,
                                                                         pointHitRadius: 8,
                                                                         borderWidth: 2,
                                                                         borderColor: colour
                                                                     },
    ]),
        },
        options: {
            layout: {padding: {top: 6}},
            scales: {
                x: axis(title, {
                    min: 0,
                    max: Math.max(...kernels.map(({demand}) => demand[`by_${key}`].at(-1)[0])) / unit,
                    ticks: {maxTicksLimit: 7, maxRotation: 0}
                }),
                y: axis("warps on a core",
                        {min: 0, max: Math.max(...kernels.map(({demand}) => demand.most_warps))}),
            },
            plugins: {legend: {display: false}},
        },
    });
    return el("div.three", curve("threads", "threads in a work-group"),
              curve("registers", "registers of a thread"),
              curve("shared_bytes", "shared memory of a work-group, KiB", 1024));
}

function occupancySentence(demand, groups, limit) {
    const warps = groups * demand.group_warps;
    return `A core holds ${counted(groups, "work-group")}, or ${warps} of ${demand.most_warps} warps ` +
           `(${percent(warps / demand.most_warps)}), limited by ${limit}.`;
}

const CURVES_NOTE = "The dot is this kernel, and each curve changes one thing.";

const occupancyCard = views => card(
    "occupancy", "Occupancy", CURVES_NOTE,
    views.map(view => el("p", badge(view.run),
                         occupancySentence(view.demand, view.groups_per_core, view.occupancy_limit))),
    occupancyCurves(views.map(
        view => ({demand: view.demand, groups: view.groups_per_core, colour: COLOURS[view.run.index]}))));
