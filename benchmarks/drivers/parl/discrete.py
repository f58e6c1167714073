"""Trains, evaluates and exports one of PARL's algorithms for discrete actions."""

import sys

import parl
from agent import ACTIONS, OBSERVATIONS, Agent, Network, train_and_export
from parl import layers

OBS, NUMBER = ([OBSERVATIONS], "float32"), ([], "float32")


class Values(Network):
    def value(self, obs):
        return self.forward(obs)


class ActorCritic(parl.Model):
    def __init__(self):
        self.actor, self.critic = Network(ACTIONS), Network(1)

    def policy(self, obs):
        return self.actor(obs)

    def value(self, obs):
        return layers.squeeze(self.critic(obs), axes=[1])


def dqn():
    algorithm = parl.algorithms.DQN(Values(ACTIONS), act_dim=ACTIONS, gamma=0.9, lr=0.01)
    inputs = {"obs": OBS, "action": ([1], "int32"), "reward": NUMBER, "next_obs": OBS, "terminal": ([], "bool")}
    train_and_export(Agent(algorithm, lambda *batch: [algorithm.learn(*batch)], inputs), algorithm.sync_target)


def policy_gradient():
    algorithm = parl.algorithms.PolicyGradient(Network(ACTIONS, "softmax"), lr=0.01)
    inputs = {"obs": OBS, "action": ([1], "int64"), "reward": ([1], "float32")}
    train_and_export(Agent(algorithm, lambda *batch: [algorithm.learn(*batch)], inputs))


def a3c():
    algorithm = parl.algorithms.A3C(ActorCritic(), vf_loss_coeff=0.5)
    inputs = {"obs": OBS, "actions": ([], "int64"), "advantages": NUMBER, "target_values": NUMBER}
    train_and_export(Agent(algorithm, lambda *batch: list(algorithm.learn(*batch, 0.01, -0.01)), inputs))


def impala():
    algorithm = parl.algorithms.IMPALA(ActorCritic(), 4, 0.9, 0.5, clip_rho_threshold=1.0, clip_pg_rho_threshold=1.0)

    def learn(obs, actions, logits, rewards, dones):
        loss, divergence = algorithm.learn(obs, actions, logits, rewards, layers.cast(dones, "float32"), 0.01, -0.01)
        return [loss.total_loss, divergence]

    inputs = {"obs": OBS, "actions": ([], "int64"), "logits": ([ACTIONS], "float32"), "rewards": NUMBER}
    train_and_export(Agent(algorithm, learn, {**inputs, "dones": ([], "bool")}))


{"DQN": dqn, "PolicyGradient": policy_gradient, "A3C": a3c, "IMPALA": impala}[sys.argv[1]]()
