"""Strategies as a data scientist writes them, with no thought for the compiler."""

import numpy as np

import sim

SUITS = "cdhs"
SUIT_INDEX = {suit: place for place, suit in enumerate(SUITS)}
POINTS = np.minimum(np.arange(1, 14), 10)
DECK = [sim.Card.of(rank, suit) for suit in SUITS for rank in range(1, 14)]


def grid(cards, dtype=float):
    g = np.zeros((4, 13), dtype=dtype)
    for card in cards:
        if not card.is_joker:
            g[SUIT_INDEX[card.suit], card.rank - 1] = 1
    return g


def index(card):
    return SUITS.index(card.suit) * 13 + card.rank - 1


def softmax(x, axis=-1):
    e = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Neighbours(sim.Strategy):
    run_weight: float = 3.0
    set_weight: float = 2.5

    def discard(self, view):
        hand = grid(view.hand)
        padded = np.pad(hand, ((0, 0), (2, 2)))
        runs = padded[:, 1:-3] + padded[:, 3:-1] + 0.5 * (padded[:, :-4] + padded[:, 4:])
        sets = hand.sum(axis=0, keepdims=True) - hand
        cost = POINTS - self.run_weight * runs - self.set_weight * sets
        cost = np.where(grid(view.discardable, bool), cost, -np.inf)
        suit, rank = np.unravel_index(np.argmax(cost), cost.shape)
        return sim.Card.of(int(rank) + 1, SUITS[suit])


class Convolved(sim.Strategy):
    def __init__(self):
        self.kernel = np.array([0.4, 1.0, 0.0, 1.0, 0.4])

    def affinity(self, cards):
        hand = grid(cards)
        runs = np.array([np.convolve(row, self.kernel, mode="same") for row in hand])
        return runs + 1.2 * (hand.sum(0) - hand)

    def take_discard(self, view):
        return bool(self.affinity(view.hand).ravel()[index(view.top_discard)] >= 2)

    def discard(self, view):
        keep = self.affinity(view.hand) - 0.15 * POINTS[None, :]
        return min(view.discardable, key=lambda card: keep.flat[index(card)])


class Linear(sim.Strategy):
    def __init__(self):
        self.w = np.array([-1.0, 0.6, 0.35, -0.8, 0.1])

    def features(self, view, card):
        rest = view.hand - card
        return np.array(
            [
                view.deadwood(rest),
                len(view.outs(rest) & view.unseen),
                len(view.near_melds(rest)),
                len(view.partners(card) & view.known[view.next_seat]),
                view.points(card) * view.turn / 20,
            ]
        )

    def discard(self, view):
        cards = list(view.discardable)
        x = np.stack([self.features(view, card) for card in cards])
        return cards[int(np.argmax(x @ self.w))]


class Perceptron(sim.Strategy):
    def __init__(self):
        rng = np.random.default_rng(0)
        self.w1, self.b1 = rng.normal(0, 0.1, (106, 16)), rng.normal(0, 0.1, 16)
        self.w2, self.b2 = rng.normal(0, 0.1, (52, 16)), np.zeros(52)

    def discard(self, view):
        extra = [view.turn / 30, view.stock_size / 31]
        x = np.concatenate([grid(view.hand).ravel(), grid(view.discard_pile).flatten(), extra])
        hidden = np.tanh(x @ self.w1 + self.b1)
        logits = self.w2.dot(hidden) + self.b2 + np.tile(POINTS, 4) * grid(view.unmatched()).reshape(-1)
        logits[grid(view.discardable).ravel() == 0] = -1e9
        return DECK[logits.argmax()]


class SingleNetwork(sim.Strategy):
    def __init__(self):
        rng = np.random.default_rng(1)
        sizes = [(4, 8), (8, 8), (8, 1)]
        self.layers = [(rng.normal(0, 0.3, s).astype(np.float32), np.zeros(s[1], np.float32)) for s in sizes]

    def discard(self, view):
        cards = sorted(view.discardable)
        rows = [
            [c.rank / 13, len(view.hand.of_rank(c.rank)), len(view.hand.of_suit(c.suit)), view.turn / 10]
            for c in cards
        ]
        x = np.asarray(rows, dtype=np.float32)
        for w, b in self.layers[:-1]:
            x = np.maximum(x @ w + b, 0)
        w, b = self.layers[-1]
        left = np.array([view.deadwood(view.hand - c) for c in cards])
        return cards[np.argmin(left + (x @ w + b).squeeze(-1))]


class Boltzmann(sim.Strategy):
    temperature: float = 1.5

    def discard(self, view):
        cards = list(view.discardable)
        values = -np.array([view.deadwood(view.hand - card) for card in cards], dtype=float)
        chances = softmax(values / self.temperature)
        place = np.searchsorted(np.cumsum(chances), view.rng.random())
        return cards[min(place, len(cards) - 1)]


class Bayesian(sim.Strategy):
    def start_game(self, view):
        self.belief = np.ones((4, 13))
        self.read = 0

    def update(self, view):
        for event in view.history[self.read :]:
            if event.seat != view.seat and event.action == "discard":
                for card in event.cards:
                    suit, rank = divmod(index(card), 13)
                    self.belief[:, rank] *= 0.6
                    self.belief[suit, max(0, rank - 2) : rank + 3] *= 0.75
        self.read = len(view.history)
        p = self.belief * grid(view.unseen)
        p *= view.hand_sizes[view.next_seat] / max(p.sum(), 1e-9)
        return np.clip(p + grid(view.known[view.next_seat]), 0, 1)

    def discard(self, view):
        p = self.update(view)
        left, right = np.roll(p, 1, axis=1), np.roll(p, -1, axis=1)
        left[:, 0] = right[:, -1] = 0
        danger = left * right + (1 - np.prod(1 - p, axis=0)) ** 2
        return min(view.discardable, key=lambda c: view.deadwood(view.hand - c) + 5 * danger.item(index(c)))


class MeldMatrix(sim.Strategy):
    def __init__(self):
        melds = [[13 * s + r + k for k in range(3)] for s in range(4) for r in range(11)]
        melds += [[13 * s + r for s in range(4) if s != out] for r in range(13) for out in range(4)]
        self.melds = np.array(melds)

    def discard(self, view):
        held = grid(view.hand).ravel()
        chance = np.where(held > 0, 1.0, 0.2 * grid(view.unseen).ravel())
        complete = chance[self.melds].prod(axis=1)
        worth = np.zeros(52)
        np.add.at(worth, self.melds, complete[:, np.newaxis])
        mine = np.array([index(card) for card in view.discardable])
        return DECK[mine[np.argmin(worth[mine] - 0.02 * POINTS[mine % 13])]]


class Pairwise(sim.Strategy):
    def discard(self, view):
        cards = list(view.hand)
        ranks = np.array([card.rank for card in cards])
        suits = np.array([SUIT_INDEX[card.suit] for card in cards])
        gap = np.abs(ranks[:, None] - ranks[None, :])
        same_suit = np.equal.outer(suits, suits)
        links = (gap == 0) * 1.0 + same_suit * np.exp(-((gap - 1) ** 2) / 2.0)
        np.fill_diagonal(links, 0)
        order = np.argsort(links.sum(axis=1) - np.minimum(ranks, 10) / 12)
        return next(cards[i] for i in order if cards[i] in view.discardable)


class Standardised(sim.Strategy):
    def discard(self, view):
        cards = list(view.discardable)
        table = np.column_stack(
            [
                [view.deadwood(view.hand - c) for c in cards],
                [len(view.partners(c) & view.hand) for c in cards],
                [view.points(c) for c in cards],
            ]
        )
        z = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-6)
        return cards[np.dot(z, [-2.0, -1.0, 0.5]).argmax()]


class Prototypes(sim.Strategy):
    def __init__(self):
        rng = np.random.default_rng(2)
        self.centres, self.values = rng.random((6, 13)), rng.random(6)

    def discard(self, view):
        best, best_score = None, -np.inf
        for card in view.discardable:
            counts = np.bincount([c.rank - 1 for c in view.hand - card], minlength=13)
            distances = np.linalg.norm(self.centres - counts, axis=1)
            nearest = distances.argsort()[:3]
            score = np.average(self.values[nearest], weights=1 / (1 + distances[nearest]))
            score -= view.deadwood(view.hand - card)
            if score > best_score:
                best, best_score = card, score
        return best


class Masks(sim.Strategy):
    def melded(self, hand):
        starts = hand[:, :-2] & hand[:, 1:-1] & hand[:, 2:]
        runs = np.zeros_like(hand)
        for shift in range(3):
            runs[:, shift : shift + 11] |= starts
        return runs | (hand & (np.count_nonzero(hand, axis=0) >= 3))

    def take_discard(self, view):
        before, after = grid(view.hand, bool), grid(view.hand | view.top_discard, bool)
        return self.melded(after).sum() > self.melded(before).sum()

    def discard(self, view):
        allowed = grid(view.discardable, bool)
        loose = allowed & ~self.melded(grid(view.hand, bool))
        places = np.argwhere(loose if loose.any() else allowed)
        suit, rank = places[places[:, 1].argmax()]
        return DECK[13 * suit + rank]


class Entropy(sim.Strategy):
    def discard(self, view):
        unseen = grid(view.unseen, np.int8)
        counts = unseen.sum(axis=0) + 0.5
        p = counts / counts.sum()
        surprise = -np.log2(p)
        entropy = float(np.sum(p * surprise))
        decay = 0.9 ** np.arange(13)[::-1]
        scores = (surprise / entropy + np.sqrt(POINTS) * decay) ** 1.5
        return max(view.unmatched() & view.discardable or view.discardable, key=lambda c: scores[c.rank - 1])


class Planes(sim.Strategy):
    def __init__(self):
        self.weights = np.random.default_rng(3).normal(0, 0.2, (3, 4, 13))

    def discard(self, view):
        planes = np.stack([grid(view.hand), grid(view.unseen), grid(view.discard_pile)])
        heat = (planes * self.weights).sum(axis=0)
        heat += planes[0].T.mean(axis=1) + planes[..., ::-1].cumsum(axis=2)[1, :, ::-1] / 50
        suits, ranks = np.nonzero(grid(view.discardable))
        best = np.argmin(heat[suits, ranks] - ranks / 20)
        return sim.Card.of(ranks[best] + 1, SUITS[suits[best]])


class Logistic(sim.Strategy):
    def __init__(self):
        self.mean, self.scale = np.array([6.5, 1.0, 15.0]), np.array([3.0, 1.0, 8.0])
        self.coef = np.array([[-0.7, 1.9, -0.1]])

    def start_game(self, view):
        self.w = self.coef[0].copy()

    def take_discard(self, view):
        card = view.top_discard
        x = (
            np.array([card.points, len(view.partners(card) & view.hand), view.turn]) - self.mean
        ) / self.scale
        p = sigmoid(self.w @ x - 1)
        self.w -= 0.05 * (p - view.fits(card)) * x
        return view.fits(card) or (p > 0.9 and view.turn < 10)


class Histogram(sim.Strategy):
    def discard(self, view):
        cards = list(view.discardable)
        ranks = np.fromiter((card.rank for card in cards), dtype=int)
        values, counts = np.unique([card.rank for card in view.hand], return_counts=True)
        lonely = np.isin(ranks, values[counts == 1])
        gone = np.array([card.rank for card in view.discard_pile], dtype=int)
        dead = (ranks[:, None] == gone).sum(axis=1)
        score = 4 * lonely + dead + np.abs(ranks - np.median(ranks)) / 3
        return cards[np.flatnonzero(score == score.max())[-1]]


class Diffusion(sim.Strategy):
    steps: int = 2

    def __init__(self):
        self.along = np.eye(13, k=1) + np.eye(13, k=-1)
        self.across = (np.ones((4, 4)) - np.eye(4)).T

    def discard(self, view):
        hand = grid(view.hand)
        heat, alive = hand.copy(), np.logical_or(hand, grid(view.unseen))
        for _ in range(self.steps):
            heat = alive * (0.5 * heat + 0.3 * heat @ self.along + 0.2 * self.across @ heat)
        heat -= np.outer(np.ones(4), np.linspace(0, 0.5, 13))
        masked = np.full_like(heat, np.inf)
        allowed = grid(view.discardable).astype(bool)
        masked[allowed] = heat[allowed]
        return DECK[int(masked.argmin())]


class Windows(sim.Strategy):
    def discard(self, view):
        chance = grid(view.hand) + 0.25 * grid(view.unseen)
        windows = np.lib.stride_tricks.sliding_window_view(chance, 3, axis=1).prod(axis=-1)
        edge = np.zeros((4, 2))
        wide = np.hstack([edge, windows, edge])
        runs = np.maximum.reduce([wide[:, :-2], wide[:, 1:-1], wide[:, 2:]])
        sets = np.sort(chance, axis=0)[-3:].prod(axis=0)
        loss = (1 - np.maximum(runs, sets)) * POINTS
        return max(view.discardable, key=lambda c: (round(loss[SUIT_INDEX[c.suit], c.rank - 1], 6), c))


class Batched(sim.Strategy):
    def discard(self, view):
        mine = np.flatnonzero(grid(view.discardable))
        hands = np.repeat(grid(view.hand, int).reshape(1, 52), len(mine), axis=0)
        hands[np.arange(len(mine)), mine] = 0
        hands = hands.reshape(-1, 4, 13)
        pairs = (hands.sum(axis=1) ** 2).sum(axis=1)
        gaps = np.abs(np.diff(hands, axis=2)).sum(axis=(1, 2))
        points = (hands @ POINTS).sum(-1)
        return DECK[mine[np.argmax(3 * pairs - 2 * gaps - points)]]


class Attention(sim.Strategy):
    def __init__(self):
        rng = np.random.default_rng(4)
        self.embedding = rng.normal(size=(52, 6))
        self.query, self.key = rng.normal(size=(6, 4)), rng.normal(size=(6, 4))
        self.likeness = self.embedding @ self.embedding.T

    def discard(self, view):
        cards = list(view.discardable)
        ids = [index(card) for card in cards]
        x = self.embedding[ids]
        weights = softmax((x @ self.query) @ (x @ self.key).T / np.sqrt(4))
        support = np.sum(weights * self.likeness[np.ix_(ids, ids)], axis=1)
        left = np.array([view.deadwood(view.hand - card) for card in cards])
        return cards[int(np.argmin(left + np.log1p(support.var()) * support / 10))]


CLASSES = [
    each for each in list(globals().values()) if isinstance(each, type) and issubclass(each, sim.Strategy)
]
