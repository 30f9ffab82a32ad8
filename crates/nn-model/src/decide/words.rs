//! A decision as advice, in the user's own names.

use nn_decision::{Decision, PureStrategy};

use super::Advice;
use super::advice::as_given;
use crate::summary::{Summary, counted, figure};

/// The most outcomes or states that a table shows.
const MOST_ROWS: usize = 30;
/// The most actions that are named after one outcome.
const MOST_ACTIONS: usize = 8;

impl Advice {
    /// The strategies and their risks in words. Of a large problem it shows what matters most.
    pub fn summary(&self) -> Summary {
        let (job, mut summary) = (&self.job, Summary::default());
        let mut sizes =
            vec![counted(job.states.len(), "state"), counted(job.actions.len(), "action")];
        sizes.extend(job.outcomes.as_ref().map(|outcomes| counted(outcomes.len(), "outcome")));
        summary.fact("Problem", sizes.join(", "));

        let (noun, bound) = self.nouns();
        let value = self.figure(self.best.value, &self.best);
        if job.prior.is_some() {
            self.describe_rule("Bayes strategy", &self.best, &mut summary);
            summary.fact("Value", format!("an expected {noun} of {value} under the prior"));
        } else {
            self.describe_rule("Minimax strategy", &self.best, &mut summary);
            summary.fact("Value", format!("an expected {noun} of {bound} {value}, in any state"));
            summary.fact("Proof", "under the least favourable prior, no strategy does better");
        }
        self.describe_states(&mut summary);
        self.describe_extras(&mut summary);
        if let Some(strategies) = &self.strategies {
            self.list(strategies, &mut summary);
        }
        summary.notes.extend(job.notes.iter().cloned());
        summary
    }

    fn nouns(&self) -> (&'static str, &'static str) {
        if self.job.options.payoffs { ("payoff", "at least") } else { ("loss", "at most") }
    }

    /// A risk as the user's table would have it.
    fn figure(&self, loss: f64, among: &Decision) -> String {
        dustless(self.as_given(loss), self.dust(among))
    }

    /// What rounding may leave of a risk of 0, where gains and losses cancel.
    fn dust(&self, decision: &Decision) -> f64 {
        let losses = self.job.problem.losses();
        let taken = (0..losses.ncols()).filter(|&action| decision.rule.column(action).max() > 0.0);
        let (gain, loss) = taken.fold((0.0_f64, 0.0_f64), |(gain, loss), action| {
            let losses = losses.column(action);
            (gain.max(-losses.min()), loss.max(losses.max()))
        });
        1e-11 * gain.min(loss)
    }

    fn describe_extras(&self, summary: &mut Summary) {
        let (noun, bound) = self.nouns();
        if let Some(pure) = &self.pure {
            self.describe_rule("Without randomising", pure, summary);
            let value = self.figure(pure.value, pure);
            summary
                .fact("Pure value", format!("an expected {noun} of {bound} {value}, in any state"));
        }
        if let Some(regret) = &self.regret {
            self.describe_rule("Minimax regret", regret, summary);
            let value = figure(regret.value);
            summary.fact("Regret", format!("at most {value} worse than knowing the state"));
        }
        if let Some(worth) = self.worth {
            let (saving, blind) =
                (figure(worth.saving), self.figure(worth.value_without, &self.best));
            summary.fact("Experiment", format!("worth {saving}: without it the value is {blind}"));
        }
    }

    fn describe_rule(&self, title: &str, decision: &Decision, summary: &mut Summary) {
        let Some(outcomes) = &self.job.outcomes else {
            return summary.fact(title, self.mixture(decision, 0));
        };
        let row =
            |(at, outcome): (usize, &String)| vec![outcome.clone(), self.mixture(decision, at)];
        let title = shortened(title, "the first", outcomes.len(), "outcome");
        let rows = outcomes.iter().enumerate().take(MOST_ROWS).map(row);
        summary.table(&title, &["if the outcome is", "then choose"], rows);
    }

    /// Such as `repair 71%, replace 29%`.
    fn mixture(&self, decision: &Decision, outcome: usize) -> String {
        let shares = decision.rule.row(outcome);
        let mut taken: Vec<(&String, f64)> =
            self.job.actions.iter().zip(shares.iter().copied()).collect();
        taken.retain(|&(_, share)| share > 0.0);
        if let [(only, _)] = taken[..] {
            return only.clone();
        }
        // Rounded, so that equal shares keep the table's order.
        taken.sort_by_key(|&(_, share)| -(share * 1e9).round() as i64);
        let part = |&(action, share): &(&String, f64)| format!("{action} {}", chance(share));
        let mut parts: Vec<_> = taken.iter().take(MOST_ACTIONS).map(part).collect();
        if let Some(rest) = taken.get(MOST_ACTIONS..).filter(|rest| !rest.is_empty()) {
            let share = chance(rest.iter().map(|(_, share)| share).sum());
            parts.push(format!("and {} with {share}", counted(rest.len(), "other action")));
        }
        parts.join(", ")
    }

    fn describe_states(&self, summary: &mut Summary) {
        let (states, best) = (&self.job.states, &self.best);
        let Some(prior) = &best.prior else { return };
        let mut shown: Vec<usize> = (0..states.len()).collect();
        if shown.len() > MOST_ROWS {
            shown.sort_by(|&a, &b| prior[b].total_cmp(&prior[a]));
            shown.truncate(MOST_ROWS);
        }
        let dust = self.dust(best);
        let row = |at: usize| {
            vec![
                states[at].clone(),
                dustless(self.as_given(best.risks[at]), dust),
                chance(prior[at]),
            ]
        };
        let expected = format!("expected {}", self.nouns().0);
        let kind = if self.job.prior.is_some() { "prior" } else { "least favourable prior" };
        let title = shortened("Risk in each state", "the likeliest", states.len(), "state");
        summary.table(&title, &["state", &expected, kind], shown.into_iter().map(row));
    }

    fn list(&self, strategies: &[PureStrategy], summary: &mut Summary) {
        let job = &self.job;
        let mut header: Vec<String> = match &job.outcomes {
            Some(outcomes) => outcomes.iter().map(|outcome| format!("if {outcome}")).collect(),
            None => vec!["action".to_owned()],
        };
        header.extend(job.states.iter().cloned().chain(["worst".to_owned()]));
        header.extend(job.prior.as_ref().map(|_| "mean".to_owned()));
        let prior = job.prior.as_ref().and(self.best.prior.as_ref());
        let dust = self.dust(&self.best);
        let row = |PureStrategy { actions, risks, .. }: &PureStrategy| {
            let worst = risks.iter().copied().fold(f64::MIN, f64::max);
            let mean = prior.map(|prior| nn_core::kernels::dot(prior, risks));
            let risks = risks.iter().copied().chain([worst]).chain(mean);
            let risks = risks.map(|risk| dustless(as_given(risk, job.options.payoffs), dust));
            actions.iter().map(|&action| job.actions[action].clone()).chain(risks).collect()
        };
        let title = format!("Every pure strategy, and its expected {} by state", self.nouns().0);
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        summary.table(&title, &header, strategies.iter().map(row));
    }
}

fn shortened(title: &str, which: &str, count: usize, noun: &str) -> String {
    match count {
        0..=MOST_ROWS => title.to_owned(),
        _ => format!("{title}: {which} {MOST_ROWS} of {} (--json has all)", counted(count, noun)),
    }
}

fn dustless(value: f64, dust: f64) -> String {
    figure(if value.abs() <= dust { 0.0 } else { value })
}

/// A probability as a percentage, with two digits of its distance from 0 or from 1.
fn chance(share: f64) -> String {
    const LEAST: f64 = 1e-6;
    match share.min(1.0 - share) {
        edge if edge <= 0.0 => format!("{:.0}%", 100.0 * share),
        edge if edge < LEAST && share < 0.5 => "under 0.0001%".to_owned(),
        edge if edge < LEAST => "over 99.9999%".to_owned(),
        edge => {
            let decimals = (1.0 - (100.0 * edge + 1e-9).log10().floor()) as usize;
            let text = format!("{:.decimals$}", 100.0 * share);
            let digits = if decimals == 0 { &text } else { text.trim_end_matches('0') };
            format!("{}%", digits.trim_end_matches('.'))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::chance;

    #[test]
    fn chances_never_round_to_all_or_nothing() {
        let shares = [0.0, 1.0, 5.0 / 7.0, 0.9, 0.05, 0.9996, 0.000123, 1e-9];
        let words = ["0%", "100%", "71%", "90%", "5%", "99.96%", "0.012%", "under 0.0001%"];
        assert_eq!(shares.map(chance), words);
    }
}
