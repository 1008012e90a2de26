//! Each way to send keeps its promise on a bad link.

use farcouch_net::sim::{Conditions, Net, Party};
use farcouch_net::{Event, MemberId, SendError, Way, clock};
use rand::prelude::*;

use crate::flow::{Flow, indices, transit};
use crate::{ms, pass};

fn awful() -> Conditions {
    Conditions::new(150, 0.2).with_jitter(60)
}

#[tokio::test(start_paused = true)]
async fn ordered_ways_deliver_everything_in_order() {
    for (seed, (way, size)) in
        [(Way::Urgent, 4), (Way::Routine, 4), (Way::Urgent, 300), (Way::Stream, 200)]
            .into_iter()
            .enumerate()
    {
        let (_party, links) = Party::of_links(&Net::new(awful(), seed as u64), 2).await;
        let (count, arrivals) = Flow::at_60_hz(way, size, size).run(&links[0], &links[1], 8).await;
        assert_eq!(indices(&arrivals), Vec::from_iter(0..count), "{way:?} of {size} bytes");
    }
}

#[tokio::test(start_paused = true)]
async fn an_urgent_loss_costs_milliseconds() {
    let (_party, links) = Party::of_links(&Net::new(Conditions::new(100, 0.05), 1), 2).await;
    let flow = Flow { gap: ms(100), ..Flow::at_60_hz(Way::Urgent, 4, 4) };
    let (_, arrivals) = flow.run(&links[0], &links[1], 60).await;
    assert!(transit(&arrivals, 99) <= ms(55), "{:?}", transit(&arrivals, 99));
}

#[tokio::test(start_paused = true)]
async fn a_burst_of_urgent_messages_goes_out_at_once() {
    let (_party, links) = Party::of_links(&Net::new(Conditions::new(100, 0.0), 1), 2).await;
    while links[1].try_next().is_some() {}
    for index in 0..20 {
        links[0].send(links[1].me(), Way::Urgent, vec![index; 500]).unwrap();
    }
    pass(60).await;
    let arrived = std::iter::from_fn(|| links[1].try_next())
        .filter(|event| matches!(event, Event::Message { .. }));
    assert_eq!(arrived.count(), 20);
}

#[tokio::test(start_paused = true)]
async fn latest_never_goes_back_and_ends_on_the_last_value() {
    for (seed, (size, changing)) in
        [(900, 50), (4, 4), (3000, 3000), (Way::Latest.limit(), 20)].into_iter().enumerate()
    {
        let (_party, links) = Party::of_links(&Net::new(awful(), seed as u64), 2).await;
        let (count, arrivals) =
            Flow::at_60_hz(Way::Latest, size, changing).run(&links[0], &links[1], 5).await;
        assert!(indices(&arrivals).is_sorted_by(|a, b| a < b), "{size} bytes");
        assert!(arrivals.len() > count / 4, "{size} bytes: {} of {count}", arrivals.len());
        assert_eq!(arrivals.last().unwrap().index, count - 1, "{size} bytes");
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_sent_once_into_an_outage_still_arrives_with_its_true_time() {
    let net = Net::new(Conditions::new(100, 0.0), 1);
    let (_party, links) = Party::of_links(&net, 2).await;
    pass(1000).await;
    net.black_out(ms(1500));
    let sent = clock::now();
    links[1].send(MemberId::HOST, Way::Latest, &b"last"[..]).unwrap();
    let value = loop {
        if let Event::Latest(value) = links[0].next().await {
            break value;
        }
    };
    assert_eq!((&value.bytes[..], value.number), (&b"last"[..], 1));
    assert!(value.sent_at.max(sent) - value.sent_at.min(sent) <= ms(1));
    assert!(clock::now() - sent < ms(1700));
    assert!(links[0].room_time(sent).abs_diff(links[1].room_time(sent)) <= ms(1));
}

#[tokio::test(start_paused = true)]
async fn small_changes_to_a_large_value_cost_less_than_sending_it_once() {
    let (party, links) = Party::of_links(&Net::new(Conditions::new(100, 0.05), 1), 2).await;
    let (count, arrivals) =
        Flow::at_60_hz(Way::Latest, 900, 50).run(&links[0], &links[1], 30).await;
    let on_time = arrivals.iter().filter(|arrival| arrival.came - arrival.sent <= ms(58)).count();
    assert!(count - on_time <= count / 200, "{on_time} of {count}");
    assert!(party.seats[0].host.traffic().bytes < 600 * count as u64);
}

#[tokio::test(start_paused = true)]
async fn once_is_never_twice() {
    let (_party, links) =
        Party::of_links(&Net::new(Conditions::new(60, 0.05).with_jitter(30), 1), 2).await;
    let (count, arrivals) =
        Flow::at_60_hz(Way::Once, 10_240, 10_240).run(&links[0], &links[1], 3).await;
    let mut seen = indices(&arrivals);
    seen.sort();
    assert!(seen.is_sorted_by(|a, b| a < b));
    assert!((count * 7 / 10..count).contains(&seen.len()), "{} of {count}", seen.len());
}

#[tokio::test(start_paused = true)]
async fn empty_and_large_messages_arrive_whole() {
    let (_party, links) = Party::of_links(&Net::new(Conditions::new(20, 0.01), 1), 2).await;
    let mut large = vec![0; 1 << 20];
    SmallRng::seed_from_u64(1).fill(&mut large[..]);
    let messages = [Vec::new(), large, vec![1]];
    for message in &messages {
        links[0].send(links[1].me(), Way::Stream, message.clone()).unwrap();
    }
    assert!(links[0].backlog(links[1].me()) > 1 << 20);
    let mut arrived = Vec::new();
    while arrived.len() < messages.len() {
        if let Event::Message { bytes, .. } = links[1].next().await {
            arrived.push(bytes);
        }
    }
    assert!(arrived == messages);
    pass(500).await;
    assert_eq!(links[0].backlog(links[1].me()), 0);
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_sent_is_refused_with_its_cause() {
    let (_party, links) = Party::of_links(&Net::new(Conditions::default(), 1), 2).await;
    let send = |to, way, size| links[0].send(MemberId(to), way, vec![0; size]);
    assert_eq!(send(7, Way::Once, 1), Err(SendError::Absent));
    assert_eq!(send(1, Way::Urgent, 1001), Err(SendError::TooLarge { size: 1001, limit: 1000 }));
    for way in [Way::Urgent, Way::Once, Way::Stream] {
        assert_eq!(
            (0..100).find_map(|_| send(1, way, way.limit()).err()),
            Some(SendError::Backlog)
        );
    }
}
