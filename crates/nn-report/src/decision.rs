//! A decision: its strategy, its risk in each state, and for two states the risk set.

use nn_model::decide::Advice;
use nn_model::decision::RiskSet;
use nn_model::summary::{counted, figure, listed, percent};
use nn_model::{Result, Summary};

use crate::chart::{
    Axis, Bar, Color, Drawing, FULL, HALF, Key, Mark, Pen, Plot, Point, Shades, extent,
};
use crate::page::{Figure, Page};
use crate::select::{greatest_in_order, spaced};
use crate::words::omission;

const MOST_STATES: usize = 25;

fn noun(advice: &Advice) -> &'static str {
    if advice.job.options.payoffs { "payoff" } else { "loss" }
}

pub(crate) fn page(advice: &Advice) -> Result<Page> {
    let (job, summary) = (&advice.job, advice.summary());
    let kind = if job.prior.is_some() { "Bayes strategy" } else { "Minimax strategy" };
    let value =
        summary.facts.iter().find(|(label, _)| label == "Value").map_or("", |(_, text)| text);
    let mut page = Page {
        kind: kind.to_owned(),
        title: match job.actions.len() {
            0..=5 => format!("Choosing among {}", listed(&job.actions)),
            count => format!("Choosing among {}", counted(count, "action")),
        },
        verdict: format!(
            "{} That gives {value}, and no strategy does better.",
            instruction(advice, kind, &summary)
        ),
        summary,
        ..Page::default()
    };
    let meaning = if job.prior.is_some() { "under the prior" } else { "in the worst state" };
    page.score(
        figure(advice.as_given(advice.best.value)),
        format!("expected {} {meaning}", noun(advice)),
    );
    if let Some(pure) = &advice.pure {
        page.score(figure(advice.as_given(pure.value)), "in the worst state, without randomising");
    }
    if let Some(worth) = advice.worth {
        page.score(figure(worth.saving), "is what the experiment is worth");
    }
    let set = (job.states.len() == 2).then(|| job.problem.risk_set()).transpose()?;
    let figures = [
        Some(strategy(advice)),
        set.map(|set| risk_set(advice, &set)),
        Some(risks(advice)),
        prior(advice),
    ];
    page.section("The decision", figures.into_iter().flatten());
    Ok(page)
}

/// What to do, from the summary's fact or table of the name `kind`.
fn instruction(advice: &Advice, kind: &str, summary: &Summary) -> String {
    const MOST_OUTCOMES: usize = 4;
    let choice = |outcome: usize, mixture: &str| {
        let taken = advice.best.rule.row(outcome).iter().filter(|&&share| share > 0.0).count();
        if taken > 1 { format!("at random ({mixture})") } else { mixture.to_owned() }
    };
    if let Some((_, mixture)) = summary.facts.iter().find(|(label, _)| label == kind) {
        return format!("Choose {}.", choice(0, mixture));
    }
    match summary.tables.iter().find(|table| table.title == kind).map(|table| &table.rows[1..]) {
        Some(rows) if rows.len() <= MOST_OUTCOMES => {
            let case = |(at, row): (usize, &Vec<String>)| {
                format!("If the outcome is {}, choose {}.", row[0], choice(at, &row[1]))
            };
            rows.iter().enumerate().map(case).collect::<Vec<_>>().join(" ")
        }
        _ => {
            "Choose the action by the experiment's outcome, as the strategy below shows.".to_owned()
        }
    }
}

fn strategy(advice: &Advice) -> Figure {
    const MOST_OUTCOMES: usize = 40;
    const MOST_ACTIONS: usize = 20;
    let (job, rule) = (&advice.job, &advice.best.rule);
    let actions = greatest_in_order(rule.column_iter().map(|action| action.sum()), MOST_ACTIONS);
    let mut omitted =
        omission(actions.len(), job.actions.len(), "action", "those most often taken");
    let Some(names) = &job.outcomes else {
        let drawing = share_bars(
            "chance of choosing the action (%)",
            &job.actions,
            rule.as_slice(),
            &actions,
        );
        let caption = format!("With more than one bar, draw lots with these chances.{omitted}");
        return Figure::new("strategy", "The strategy", caption, drawing);
    };
    let outcomes = greatest_in_order(
        job.problem.likelihood().column_iter().map(|outcome| outcome.sum()),
        MOST_OUTCOMES,
    );
    omitted += &omission(outcomes.len(), names.len(), "outcome", "the likeliest");
    let x = Axis::names("action", actions.iter().map(|&action| &job.actions[action]));
    let y = Axis::names("outcome", outcomes.iter().map(|&outcome| &names[outcome])).reversed();
    let width = if actions.len() <= 7 { HALF[0] } else { FULL };
    let mut plot = Plot::new([width, (130.0 + 18.0 * outcomes.len() as f64).max(HALF[1])], x, y);
    let shades = Shades::amount(Axis::exact("chance of choosing the action (%)", [0.0, 100.0]));
    plot.table([actions.len(), outcomes.len()], |column, row| {
        let share = rule[(outcomes[row], actions[column])];
        (shades.of(100.0 * share), if share > 0.0 { percent(share) } else { String::new() })
    });
    let caption =
        format!("Find the outcome's row, and choose an action with the chances in it.{omitted}");
    Figure::new("strategy", "The strategy", caption, plot.drawing.with_shades(&shades))
}

fn share_bars(title: &str, names: &[String], shares: &[f64], shown: &[usize]) -> Drawing {
    let bar = |&at: &usize| Bar {
        name: names[at].clone(),
        value: 100.0 * shares[at],
        color: Color::BLUE,
        note: percent(shares[at]),
    };
    Plot::bars(HALF[0], title, &shown.iter().map(bar).collect::<Vec<_>>())
}

fn risks(advice: &Advice) -> Figure {
    let (states, risks) = (&advice.job.states, &advice.best.risks);
    let bar = |state: usize| {
        let value = advice.as_given(risks[state]);
        Bar { name: states[state].clone(), value, color: Color::BLUE, note: figure(value) }
    };
    let bars: Vec<Bar> =
        greatest_in_order(risks.iter().copied(), MOST_STATES).into_iter().map(bar).collect();
    let caption = format!(
        "What the strategy brings on average, if that state is the true one.{}",
        omission(bars.len(), states.len(), "state", "the worst")
    );
    let drawing = Plot::bars(HALF[0], &format!("expected {}", noun(advice)), &bars);
    Figure::new("risks", "Risk by state", caption, drawing)
}

fn prior(advice: &Advice) -> Option<Figure> {
    let (states, prior) = (&advice.job.states, advice.best.prior.as_ref()?);
    let shown = greatest_in_order(prior.iter().copied(), MOST_STATES);
    let (title, caption) = match advice.job.prior {
        Some(_) => ("The prior", "The probability that each state was given."),
        None => (
            "The least favourable prior",
            "If the states were this likely, no strategy would do better on average.",
        ),
    };
    let caption =
        caption.to_owned() + &omission(shown.len(), states.len(), "state", "the likeliest");
    Some(Figure::new("prior", title, caption, share_bars("probability (%)", states, prior, &shown)))
}

/// The ends, within the square `low..high`, of the line through `point` on which the mean risk under
/// `prior` is constant.
fn level_line(point: Point, prior: &[f64], [low, high]: [f64; 2]) -> [Point; 2] {
    [-1.0, 1.0].map(|sign| {
        let direction = [sign * prior[1], -sign * prior[0]];
        let room = |axis: usize| match direction[axis] {
            0.0 => f64::INFINITY,
            step => (if step > 0.0 { high } else { low } - point[axis]) / step,
        };
        [0, 1].map(|axis| point[axis] + room(0).min(room(1)) * direction[axis])
    })
}

fn risk_set(advice: &Advice, set: &RiskSet) -> Figure {
    const MOST_CORNERS: usize = 1_500;
    const MOST_NAMED: usize = 8;
    let job = &advice.job;
    let given = |point: Point| point.map(|risk| advice.as_given(risk));
    let thinned = |points: &[Point]| -> Vec<Point> {
        spaced(points.len(), MOST_CORNERS)
            .map(|at| points[at])
            .chain(points.last().copied())
            .map(given)
            .collect()
    };
    let [low, high] =
        Axis::around("", Axis::around("", extent(set.corners.iter().flatten().copied())).ends).ends;
    let [x, y] = [0, 1].map(|state| {
        Axis::exact(
            &format!("expected {} if {}", noun(advice), job.states[state]),
            given([low, high]),
        )
    });
    let mut plot = Plot::new([HALF[0], 420.0], x, y);
    let (edge, touch, chosen) =
        (Pen::new(Color::BLUE, 3.0), Pen::new(Color::ORANGE, 2.0), Mark::dot(Color::RED, 5.5));
    let best = [advice.best.risks[0], advice.best.risks[1]];
    let worst = best[0].max(best[1]);
    let (line, name, caption) = match &job.prior {
        Some(prior) => (
            level_line(best, prior, [low, high]).to_vec(),
            "equal mean under the prior",
            "the prior's line",
        ),
        None => {
            plot.rectangle(
                given([low; 2]),
                given([worst; 2]),
                Color::ORANGE.mix(Color::PAPER, 0.85),
            );
            (
                vec![[low, worst], [worst; 2], [worst, low]],
                "the wedge: no state is worse",
                "the growing wedge",
            )
        }
    };
    let corners = thinned(&set.corners);
    plot.polygon(corners.iter().copied(), Color::BLUE.tint());
    plot.line(corners.iter().chain(corners.first()).copied(), Pen::new(Color::BLUE, 0.8));
    plot.line([given([low; 2]), given([high; 2])], Pen::GUIDE);
    plot.line(line.into_iter().map(given), touch);
    plot.line(thinned(&set.admissible), edge);
    let mut keys = vec![
        (Key::Area(Color::BLUE.tint()), "all strategies"),
        (Key::Line(edge), "admissible"),
        (Key::Line(touch), name),
        (Key::Line(Pen::GUIDE), "equal in both states"),
        (Key::Mark(chosen), "the best strategy"),
    ];
    if job.actions.len() <= MOST_NAMED {
        for (name, losses) in job.actions.iter().zip(job.problem.losses().column_iter()) {
            let point = given([losses[0], losses[1]]);
            plot.marks([point], Mark::dot(Color::INK, 3.5));
            plot.label(point, name);
        }
        keys.push((Key::Mark(Mark::dot(Color::INK, 3.5)), "always one action"));
    }
    plot.marks([given(best)], chosen);
    let caption = format!(
        "Every strategy is a point of the set. The best lies where {caption} first touches it."
    );
    Figure::new("risk-set", "The risk set", caption, plot.drawing.with_legend(keys))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_priors_line_keeps_its_mean_and_ends_at_the_frame() {
        assert_eq!(level_line([1.0, 2.0], &[0.5, 0.5], [0.0, 4.0]), [[0.0, 3.0], [3.0, 0.0]]);
        assert_eq!(level_line([1.0, 2.0], &[1.0, 0.0], [0.0, 4.0]), [[1.0, 4.0], [1.0, 0.0]]);
    }
}
