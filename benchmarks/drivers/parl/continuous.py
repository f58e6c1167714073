"""Trains, evaluates and exports one of PARL's algorithms for continuous actions."""

import sys

import parl
from agent import ACTIONS, OBSERVATIONS, Agent, Network, train_and_export
from parl import layers

OBS, ACTION, NUMBER = ([OBSERVATIONS], "float32"), ([ACTIONS], "float32"), ([], "float32")
TRANSITION = {"obs": OBS, "action": ACTION, "reward": NUMBER, "next_obs": OBS, "terminal": ([], "bool")}
RATES = {"gamma": 0.9, "tau": 0.1, "actor_lr": 0.01, "critic_lr": 0.01}


class Critic(Network):
    def __init__(self):
        super().__init__(1)

    def value(self, *inputs):
        return layers.squeeze(self.forward(layers.concat(list(inputs), axis=1)), axes=[1])


class TwinCritic(parl.Model):
    def __init__(self):
        self.first, self.second = Critic(), Critic()

    def value(self, obs, action):
        return self.first.value(obs, action), self.second.value(obs, action)


class DeterministicActor(Network):
    def policy(self, obs):
        return self.forward(obs)


class GaussianActor(parl.Model):
    def __init__(self):
        self.mean, self.log_deviation = Network(ACTIONS), Network(ACTIONS, "tanh")

    def policy(self, obs):
        return self.mean(obs), self.log_deviation(obs)


class SharedVarianceActor(parl.Model):
    def __init__(self):
        self.mean = Network(ACTIONS, "tanh")
        self.log_variance = layers.create_parameter(shape=[ACTIONS], dtype="float32")

    def policy(self, obs):
        return self.mean(obs), self.log_variance()


class ActorCritic(parl.Model):
    def __init__(self, actor):
        self.policy_model, self.value_model = actor, Critic()

    def policy(self, obs):
        return self.policy_model.policy(obs)

    def value(self, *inputs):
        return self.value_model.value(*inputs)

    def get_actor_params(self):
        return self.policy_model.parameters()


def ddpg():
    algorithm = parl.algorithms.DDPG(ActorCritic(DeterministicActor(ACTIONS, "tanh")), **RATES)
    train_and_export(Agent(algorithm, lambda *batch: list(algorithm.learn(*batch)), TRANSITION), algorithm.sync_target)


def sac():
    algorithm = parl.algorithms.SAC(GaussianActor(), TwinCritic(), max_action=1.0, **RATES)
    train_and_export(Agent(algorithm, lambda *batch: list(algorithm.learn(*batch)), TRANSITION), algorithm.sync_target)


def ppo():
    algorithm = parl.algorithms.PPO(ActorCritic(SharedVarianceActor()), ACTIONS, policy_lr=0.01, value_lr=0.01)

    def learn(obs, actions, advantages, returns):
        return [*algorithm.policy_learn(obs, actions, advantages), algorithm.value_learn(obs, returns)]

    inputs = {"obs": OBS, "actions": ACTION, "advantages": NUMBER, "returns": NUMBER}
    train_and_export(Agent(algorithm, learn, inputs), algorithm.sync_old_policy)


{"DDPG": ddpg, "SAC": sac, "PPO": ppo}[sys.argv[1]]()
