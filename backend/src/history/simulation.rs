//! Eight days of busy groups through the real recorder, upkeep and store.
//!
//! With `WEIR_SIMULATE=2000` it is that many groups at the default pace. Otherwise it is a few, and
//! the days are three hours long.

use std::{env, f64::consts::TAU, fs, time::Instant};

use fastrand::Rng;
use itertools::Itertools;
use weir_shared::{
    access::Sight,
    history::*,
    ids::{ClusterId, Offset, Timestamp},
    kafka::GroupKind,
};

use super::{
    HOUR, Pace, pasts,
    play::{ALWAYS, Archive},
    recorder::Recorder,
    upkeep::upkeep,
};
use crate::{config, store::Store};

const PARTITIONS: usize = 20;
const BYTES_A_GROUP: u64 = 1_000_000_000 / 2_000;
/// The groups whose every offset is compared.
const CHECKED: usize = 3;

#[tokio::test(flavor = "multi_thread")]
async fn a_week_fits_its_budget_and_reads_back_as_it_went_in() -> anyhow::Result<()> {
    let full = env::var("WEIR_SIMULATE").ok().map(|groups| groups.parse::<u64>()).transpose()?;
    let (groups, shrink) = full.map_or((5, 8), |groups| (groups, 1));
    let usual = Pace::from(config::History::default());
    let pace = Pace { thin_after: usual.thin_after / shrink, keep: usual.keep / shrink, ..usual };
    let dir = tempfile::tempdir()?;
    let (store, cluster) = (Store::open(dir.path()).await?, ClusterId::from("simulated"));
    let size = || -> std::io::Result<u64> {
        fs::read_dir(dir.path())?.map(|file| Ok(file?.metadata()?.len())).sum()
    };

    let mut random = Rng::with_seed(7);
    let mut shops = (0..groups).map(|number| Shop::new(number, groups, &mut random)).collect_vec();
    let (mut recorder, mut truth) = (Recorder::new(pace.interval), Vec::new());
    let (start, began) = (1_800_000_000_000, Instant::now());
    let mut now = Timestamp(start);
    while now.0 < start + pace.keep * 8 / 7 {
        now.0 += pace.interval.0 + random.i64(-80..80);
        shops.iter_mut().for_each(|shop| shop.advance(now, pace.interval, &mut random));
        let topics = shops.iter().map(|shop| shop.sample.clone()).collect_vec();
        truth.push((now, topics[..CHECKED].to_vec()));
        let sample =
            Sample { cluster: cluster.clone(), at: now, coverage: Coverage::Whole, topics };
        if recorder.record(&store, &sample).await? {
            upkeep(&store, pace, now).await?;
        }
    }
    // A small store's files are mostly its empty tables and its log, so its rows are weighed.
    let bytes = if full.is_some() { size()? } else { store.history_bytes().await? };
    println!("{groups} groups: {bytes} bytes, simulated in {:.0?}", began.elapsed());
    assert!(bytes < groups * BYTES_A_GROUP / shrink.unsigned_abs(), "{bytes} bytes");

    let archive = Archive { store: &store, cluster: &cluster };
    for (index, Shop { sample, .. }) in shops[..CHECKED].iter().enumerate() {
        let (topic, group) = (&sample.name, &sample.groups[0].name);
        let read = archive.play(topic, Some(group), ALWAYS, Timestamp(0), Read::default()).await?.0;
        for (at, offsets) in &read {
            let went_in = &truth[truth.binary_search_by_key(at, |it| it.0).unwrap()].1[index];
            let commits = went_in.groups[0].places.iter().map(|place| Some(place.commit));
            assert_eq!(*offsets, went_in.ends.iter().copied().zip(commits).collect_vec());
        }
        let recent = |at: &Timestamp| at.0 >= now.0 - pace.thin_after;
        let times = read.iter().map(|it| it.0).collect_vec();
        assert!(
            truth.iter().map(|it| it.0).filter(recent).eq(times.iter().copied().filter(recent))
        );
        assert!(times.len() < truth.len() / 2, "nothing was thinned");
        assert!(times.windows(2).all(|pair| pair[1].0 - pair[0].0 < 11 * 60_000));
        let kept = now.0 - times[0].0;
        assert!(
            (pace.keep - HOUR / 5..pace.keep + 8 * HOUR).contains(&kept),
            "{kept} ms were kept"
        );

        let began = Instant::now();
        let moments = archive.moments().await?;
        let chart = Chart::new(&moments, Timestamp(now.0 - pace.keep), now);
        let trace =
            Trace::new(About::Group, chart, pace.interval, Sight::full(), vec![], Some(now));
        let points =
            archive.play(topic, Some(group), ALWAYS, Timestamp(0), trace).await?.finish().points;
        println!("a group's whole trend: {} points in {:.0?}", points.len(), began.elapsed());
        assert!(points.len() > 100 && points.iter().all(|point| point.lag.is_some()));

        for (at, offsets) in read.iter().step_by(read.len() / 7) {
            let asked = [(group.clone(), at.plus_seconds(9))];
            let [Past::Stood(stood)] = &pasts(&store, &cluster, &asked).await?[..] else {
                panic!()
            };
            assert_eq!(stood.at, *at);
            assert!(stood.commits.values().map(|it| (it.end, Some(it.offset))).eq(offsets.clone()));
        }
    }
    Ok(())
}

/// A topic of its own and the group that reads it. Every offset changes in every sample.
struct Shop {
    sample: TopicSample,
    /// Records a second, for each partition.
    rates: Vec<f64>,
    is_behind: bool,
}

impl Shop {
    /// From 1 to 1,000 records a second in a partition, evenly over the three decades.
    fn new(number: u64, of: u64, random: &mut Rng) -> Self {
        let rate = 1000_f64.powf((number as f64 + 0.5) / of as f64);
        let ends = (0..PARTITIONS).map(|_| Offset(random.i64(1 << 24..1 << 36))).collect_vec();
        let place = |(partition, end): (_, &Offset)| Place {
            partition,
            commit: Offset(end.0 - 500_000),
            spared: 0,
        };
        let group = GroupSample {
            name: format!("fulfilment-service-{number}").into(),
            presence: Presence { kind: GroupKind::Consumer, attended: true },
            places: ends.iter().enumerate().map(place).collect(),
        };
        let sample = TopicSample {
            name: format!("shop.events.orders-{number}").into(),
            id: Some((0..22).map(|_| random.alphanumeric()).collect::<String>().into()),
            ends: ends.into_iter().map(Some).collect(),
            groups: vec![group],
        };
        let rates = (0..PARTITIONS).map(|_| rate * (0.5 + random.f64())).collect();
        Self { sample, rates, is_behind: number % 10 == 2 }
    }

    /// The load follows the day and swings by 30% between samples. Each partition has 5% of noise
    /// of its own, and that of random arrivals. A commit is up to five seconds old.
    fn advance(&mut self, now: Timestamp, interval: Interval, random: &mut Rng) {
        let mut noise = |size: f64| size * (2.0 * random.f64() - 1.0);
        let load =
            (1.0 + 0.5 * (now.0 as f64 / (24 * HOUR) as f64 * TAU).sin()) * (1.0 + noise(0.3));
        let places = self.sample.groups.iter_mut().flat_map(|group| &mut group.places);
        for ((end, place), rate) in
            self.sample.ends.iter_mut().flatten().zip(places).zip(&self.rates)
        {
            let mean = rate * load * interval.0 as f64 / 1000.0;
            end.0 += ((mean + noise(0.05 * mean) + noise((3.0 * mean).sqrt())) as i64).max(1);
            let newest = end.0 - (rate * load * (2.5 + noise(2.5))) as i64;
            let slow = place.commit.0 + (mean * (0.98 + noise(0.2))) as i64;
            place.commit.0 =
                if self.is_behind { slow.min(newest) } else { newest }.max(place.commit.0 + 1);
        }
    }
}

type Offsets = Vec<(Option<Offset>, Option<Offset>)>;

/// Each moment's ends and commits.
#[derive(Default)]
struct Read(Vec<(Timestamp, Offsets)>);

impl Player for Read {
    fn tape(&mut self, _: &Tape) {}

    fn track(&mut self, tape: &Tape, track: &Track) {
        for (index, moment) in tape.moments.iter().enumerate() {
            let both = |(at, lane): (&usize, &Lane)| {
                (tape.end(*at, index), lane.commits.get(index).map(Offset))
            };
            self.0.push((moment.at, track.lanes.iter().map(both).collect()));
        }
    }
}
